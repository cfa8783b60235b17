"""`lineage init`"""

from pathlib import Path
from typing import Annotated

import typer

from lineage_assets.cli.console import TextOrJson, TextOrJsonOption, print_json, printable
from lineage_assets.model.errors import LineageError


def command(
    folder: Annotated[
        Path, typer.Argument(help="The repository. By default, here.", show_default=False)
    ] = Path(),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if there is one.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the file, and write nothing.")] = False,
    form: TextOrJsonOption = TextOrJson.TEXT,
) -> None:
    """Write lineage.yaml from what a repository holds. Nothing in it is run."""
    from lineage_assets.sync.config import FILE_NAMES, config_in
    from lineage_assets.sync.discovery import config_text, discover

    root = folder.expanduser().resolve()
    if not root.is_dir():
        raise LineageError(f"{folder} is not a folder")
    file = config_in(root) or root / FILE_NAMES[0]
    if file.exists() and not (force or dry_run):
        raise LineageError(f"{file} exists. --dry-run shows what is found now, and --force replaces it")
    drafts = discover(root)
    text = config_text(root, drafts)
    if not dry_run:
        file.write_text(text, encoding="utf-8")
    if form is TextOrJson.JSON:
        print_json({"file": str(file), "dry_run": dry_run, "sources": drafts})
    elif dry_run:
        print(printable(text), end="")
    else:
        lines = [f"Wrote {file}" + (":" if drafts else ". No source was found, so it holds only examples.")]
        for draft in drafts:
            guess = f", which looks like {draft['dialect']}" if "dialect" in draft else ""
            lines.append(f"  {draft['name']}: {draft['kind']} in {draft['path']}{guess}")
        lines.append("Add your servers to it, then run `lineage scan`.")
        if any(draft["kind"] == "dbt" for draft in drafts):
            lines.append("dbt's SQL must be compiled: run `dbt docs generate` first, or scan with --compile.")
        print(printable("\n".join(lines)))
