"""The lineage of one function, with no asset around it."""

from collections.abc import Mapping
from dataclasses import replace

from lineage_assets.frames.engine import Input, Request, analyze, enter, function_at, load_quietly, returned
from lineage_assets.frames.python.values import Value
from lineage_assets.frames.run import Run
from lineage_assets.frames.values import Frame
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef


def analyze_function(
    request: Request,
    name: str,
    arguments: Mapping[str, Value],
    target: DatasetRef | None,
    line: int | None = None,
) -> list[Definition]:
    """What the function returns is written to `target`. An argument is an `Input` or a plain value."""

    def follow(run: Run) -> None:
        load_quietly(run)
        result = enter(run, function_at(run, run.tracer.file, name, line), arguments)
        if result is not None or not run.writes:
            result = returned(result)
            run.write(target, result.with_index() if isinstance(result, Frame) else result)

    found = analyze(request, follow, target).definitions
    inputs = tuple(given.dataset for given in arguments.values() if isinstance(given, Input))
    return [
        replace(each, gaps=tuple(replace(gap, sources=gap.sources or inputs) for gap in each.gaps))
        for each in found
    ]
