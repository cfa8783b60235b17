"""`lineage audit`: writes an evidence pack, or verifies one."""

import json
import os
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import typer

from lineage_assets.cli.console import (
    ConfigOption,
    ExitCode,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    warn,
)
from lineage_assets.cli.entity import KEY_HELP, key_from
from lineage_assets.cli.report.blocks import count
from lineage_assets.cli.report.output import AtOption
from lineage_assets.exports.evidence.pack import check, render
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError


def command(
    name: Annotated[
        str | None,
        typer.Argument(
            help="A reported number, an AI system, or with --key a key's column.", show_default=False
        ),
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="VALUE", help=f"For a subject access request. {KEY_HELP}")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The file.", show_default="evidence-TIME.html"),
    ] = None,
    verify: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this pack against its checksums instead.")
    ] = None,
    at: AtOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Write the evidence for a number, an AI system or a person as one HTML file, with checksums.

    With --format json, it gives the pack's data alone.
    """
    if verify is not None and name is None:
        raise typer.Exit(_verify(verify, form))
    if name is None or verify is not None:
        raise LineageError("Give either the name of what to audit, or --verify and a pack.")
    data = _data(name, key, at, config, store)
    if form is TextOrJson.JSON and output is None:
        print_json(data)
        return
    content = render(data) if form is TextOrJson.TEXT else json.dumps(data, indent=2).encode() + b"\n"
    file = output or Path(f"evidence-{data['made_at'][:23].replace(':', '')}.html")
    with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600 if key else 0o666)) as stream:
        if key and file.is_file():
            file.chmod(0o600)
        stream.write(content)
    print(f"{sha256(content).hexdigest()}  {file}")
    state = "complete" if data["complete"] else f"incomplete, with {count(len(data['gaps']), 'gap')}"
    findings = f", and has {count(len(data['findings']), 'finding')}" if data.get("findings") else ""
    warn(f"The pack is {state}{findings}. Give the auditor its SHA-256, above, apart from the file.")


def _data(name: str, key: str | None, at: str | None, config: Path | None, store: str | None) -> Json:
    from lineage_assets.analysis.audit.asking import Audit
    from lineage_assets.cli.governed import governed
    from lineage_assets.store.ai import StoredReplies
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.project import find_project
    from lineage_assets.sync.rows import open_rows

    audit = Audit(governed(store, at, config))
    if key is None:
        with open_store(store) as opened:
            return audit.pack(name, StoredReplies(opened))
    with open_rows(find_project(config)) as rows:
        return audit.subject_pack(name, key_from(key), rows)


def _verify(file: Path, form: TextOrJson) -> ExitCode:
    checksum, faults = check(file.read_bytes())
    if form is TextOrJson.JSON:
        print_json({"intact": not faults, "sha256": checksum, "faults": faults})
    else:
        print(*faults or ["The page and its data match their checksums."], f"{checksum}  {file}", sep="\n")
    return ExitCode.FOUND if faults else ExitCode.FINE
