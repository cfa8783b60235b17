"""`lineage publish`"""

from dataclasses import asdict
from typing import Annotated, Any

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
from lineage_assets.cli.report.output import AtOption
from lineage_assets.model.errors import LineageError


def command(
    names: Annotated[
        list[str] | None, typer.Argument(help="Names under `exports`; all by default.", show_default=False)
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Push even if nothing has changed.")] = False,
    at: AtOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Commit exports to git, or push them to a catalog, as lineage.yaml lists them."""
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.config import find_config, load_config
    from lineage_assets.sync.publish import publications, publish

    file = find_config(config)
    loaded = file and load_config(file)
    if not loaded or not publications(loaded):
        raise LineageError("there is nothing to publish: list it under `exports` in lineage.yaml")
    results: list[dict[str, Any]] = []
    with open_store(store) as opened:
        for name in dict.fromkeys(names or publications(loaded)):
            try:
                done = publish(opened, loaded, name, at, force)
            except LineageError as error:
                warn(f"error: {name}: {error}")
                results.append({"name": name, "error": str(error)})
                continue
            results.append({"name": name, "error": None, **asdict(done)})
            if form is TextOrJson.TEXT:
                print(f"{name}: {done}")
    if form is TextOrJson.JSON:
        print_json({"exports": results})
    if any(result["error"] for result in results):
        raise typer.Exit(ExitCode.BAD_INPUT)
