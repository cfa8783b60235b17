"""The parts of a chat's answer as text, each printed as it arrives."""

from typing import IO, Self

from lineage_assets.cli.console import printable, warn
from lineage_assets.cli.report.blocks import joined
from lineage_assets.server.chat.parts import Choices, Items, Part, Problem, Progress, Text


class Printer:
    def __init__(self, out: IO[str]) -> None:
        self.out = out
        self._in_text = self._begun = self._asked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._in_text:
            self._write("\n")

    def show(self, part: Part) -> None:
        if isinstance(part, Progress):
            warn(part.text)
        elif isinstance(part, Text):
            self._write(("" if self._in_text else self._gap()) + part.text)
            self._in_text = True
        elif lines := self._lines(part):
            self._write(self._gap() + "".join(f"{line}\n" for line in lines))

    def _lines(self, part: Part) -> list[str]:
        if isinstance(part, Problem):
            self._asked = part.kind in ("ambiguous", "not_found")
            return [part.text]
        if isinstance(part, Choices) and self._asked:
            return [f"  {number}. {choice.label}" for number, choice in enumerate(part.choices, 1)]
        if isinstance(part, Choices):
            return ["You can ask:", *(f"  {choice.send.replace('`', '')}" for choice in part.choices)]
        if not isinstance(part, Items):
            return []
        lines = [part.title]
        for item in part.items:
            lines.append(f"  {joined(item.label, ' '.join(item.detail.split()), item.place)}")
            lines += [f"      {line}" for line in item.code.splitlines()]
        return lines + [f"  and {part.more:,} more"] * bool(part.more)

    def _gap(self) -> str:
        gap = "\n" * (self._in_text + self._begun)
        self._in_text, self._begun = False, True
        return gap

    def _write(self, text: str) -> None:
        self.out.write(printable(text))
        self.out.flush()
