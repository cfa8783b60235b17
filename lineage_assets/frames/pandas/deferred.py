"""`pd.col("a") + 1`: operations that wait for the frame that they are given to."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames.python.values import SEQUENCES, Made, Value
from lineage_assets.frames.values import Data
from lineage_assets.sql.flow.trace import Trace

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


class Deferred(Data):
    def __init__(self, run: "Run", work: Callable[[Value], Value]) -> None:
        self.run, self._work = run, work
        self._at, self._called = run.machine.at, run.machine.called

    def on(self, frame: Value) -> Value:
        self.run.machine.budget.spend()
        with self.run.tracer.back_at(self._at):
            return self._work(frame)

    def traces(self) -> Sequence[Trace]:
        return [self.run.tracer.opaque("the code that is given this expression")]

    def _then(self, operation: Callable[..., Value], *given: Value) -> "Deferred":
        def work(frame: Value) -> Value:
            subject, others = self.on(frame), resolved(given, frame)
            self.run.machine.called = result._called
            return (
                operation(subject, *others)
                if isinstance(subject, Data)
                else self.run.opaque("this code", frame)
            )

        result = Deferred(self.run, work)
        return result

    def attribute(self, name: str) -> Value:
        return self._then(lambda subject: subject.attribute(name))

    def item(self, key: Value) -> Value:
        return self._then(lambda subject, own: subject.item(own), key)

    def call(self, made: Made) -> Value:
        return self._then(
            lambda subject, args, kwargs: subject.call(replace(made, args=args, kwargs=kwargs)),
            made.args,
            made.kwargs,
        )

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("is", "is not"):
            return super().operate(sign, other, reflected)
        return self._then(lambda subject, own: subject.operate(sign, own, reflected), other)

    def unary(self, sign: str) -> Value:
        return self._then(lambda subject: subject.unary(sign))

    def builtin(self, made: Made) -> Value:
        if made.callee.name.startswith("builtins.") and made.callee.last not in ("abs", "round"):
            return NotImplemented
        return Deferred(self.run, lambda frame: self.run.apply(made.callee, *resolved(made.args, frame)))


def column(run: "Run", made: Made) -> Deferred:
    return Deferred(run, lambda frame: frame.item(made.get(0, "col_name")))


def resolved(value: Value, frame: Value) -> Value:
    if isinstance(value, SEQUENCES):
        return type(value)(resolved(item, frame) for item in value)
    if isinstance(value, dict):
        return {key: resolved(item, frame) for key, item in value.items()}
    return value.on(frame) if isinstance(value, Deferred) else value
