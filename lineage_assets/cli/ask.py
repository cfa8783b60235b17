"""`lineage ask`: the explorer's chat, in a terminal."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.cli.console import (
    ConfigOption,
    DialectOption,
    ExitCode,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    warn,
)
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from lineage_assets.server.chat.conversations import Chat
    from lineage_assets.server.chat.parts import Download


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            help="The request. With none, each line of standard input is one.", show_default=False
        ),
    ] = None,
    go_on: Annotated[
        bool, typer.Option("--continue", "-c", help="Go on with the latest conversation.")
    ] = False,
    upload: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="A file or archive for this conversation only. May be repeated.",
            show_default=False,
        ),
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the conversation's uploads in the shared graph.")
    ] = False,
    dialect: DialectOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where an export goes, instead of standard output."
        ),
    ] = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Ask in everyday words: "where does net revenue come from?". It needs no API key, but can use Claude."""
    from lineage_assets.server.chat.conversations import Chat
    from lineage_assets.server.chat.workspace import Workspaces
    from lineage_assets.server.graphs import HeldGraphs
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.config import find_config
    from lineage_assets.sync.project import find_project

    with open_store(store, create=bool(upload or find_config(config))) as opened:
        chat = Chat(
            opened, lambda: find_project(config), Workspaces(opened, HeldGraphs(opened)), may_write=True
        )
        terminal = _Terminal(chat, _latest(chat) if go_on else chat.start().id, form, output)
        try:
            if upload:
                terminal.upload(upload, dialect)
            if keep:
                terminal.keep()
            requests = [" ".join(words)] if words else () if upload or keep else _typed()
            answered = [terminal.ask(request) for request in requests]
        finally:
            if not chat.open(terminal.conversation).messages:
                chat.delete(terminal.conversation)
    if not all(answered) and (words or not sys.stdin.isatty()):
        raise typer.Exit(ExitCode.BAD_INPUT)


@dataclass(frozen=True)
class _Terminal:
    chat: "Chat"
    conversation: str
    form: TextOrJson
    output: Path | None

    def upload(self, paths: Sequence[Path], dialect: str | None) -> None:
        from lineage_assets.cli.report.chat import Printer

        if folder := next((path for path in paths if path.is_dir()), None):
            raise LineageError(
                f"{folder} is a folder. Give its files or an archive of it, or use `lineage scan`."
            )
        with ExitStack() as stack:
            files = [(path.name, stack.enter_context(path.open("rb"))) for path in paths]
            upload, message = self.chat.upload(self.conversation, files, dialect)
        for warning in upload.warnings:
            warn(f"warning: {warning}")
        with Printer(sys.stdout if self.form is TextOrJson.TEXT else sys.stderr) as printer:
            for part in message.parts:
                printer.show(part)

    def keep(self) -> None:
        waiting = [one for one in self.chat.open(self.conversation).uploads if one.state == "workspace"]
        if not waiting:
            raise LineageError("There is no upload to keep. Give --upload FILE, or --continue.")
        for upload in waiting:
            warn(f"Kept {self.chat.keep(self.conversation, upload.id).name} in the shared graph.")

    def ask(self, request: str) -> bool:
        """Whether all of it was answered."""
        from pydantic_core import to_jsonable_python

        from lineage_assets.cli.report.chat import Printer
        from lineage_assets.server.chat.parts import Download, Message, Problem

        with Printer(sys.stdout) as printer:
            for part in self.chat.ask(self.conversation, request, {}):
                if isinstance(part, Message):
                    message: Message = part
                elif isinstance(part, Download) and (self.output or self.form is TextOrJson.TEXT):
                    self._write(part)
                    printer.out = sys.stderr
                elif self.form is TextOrJson.TEXT:
                    printer.show(part)
        if self.form is TextOrJson.JSON:
            print_json({"conversation": self.conversation, **to_jsonable_python(message)})
        return not any(isinstance(part, Problem) for part in message.parts)

    def _write(self, download: "Download") -> None:
        from lineage_assets.analysis.questions import Questions
        from lineage_assets.cli.export import destination
        from lineage_assets.exports.excerpt import exported
        from lineage_assets.server.chat.views import format_for

        graphs = self.chat.workspaces(self.conversation)
        with (
            exported(Questions(graphs, download.view.get("at")), None) as graph,
            destination(self.output, self.chat.store.location) as out,
        ):
            format_for(graphs, download.format, download.view).write(graph, out)


def _latest(chat: "Chat") -> str:
    found, _ = chat.listed(limit=1)
    if not found:
        raise LineageError("There is no conversation to continue.")
    return found[0].id


def _typed() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            print("\n> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() in ("exit", "quit"):
            return
        if line.strip():
            yield line
