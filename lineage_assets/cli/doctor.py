"""`lineage doctor`"""

import logging
from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from lineage_assets.cli.console import (
    ConfigOption,
    ExitCode,
    SourcesOption,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
)
from lineage_assets.model.diagnosis import Diagnosis, Part, Verdict


def command(
    only: Annotated[
        list[Part] | None, typer.Option(help="Only this part. May be repeated.", show_default=False)
    ] = None,
    names: SourcesOption = None,
    timeout: Annotated[
        int, typer.Option(min=1, max=86400, metavar="SECONDS", help="How long one check may take.")
    ] = 45,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Check the config, the store, each source and the OpenLineage endpoint, and say how to mend each."""
    from lineage_assets.sync.doctor.examination import Examination

    # Its client logs tracebacks, which may quote the configuration.
    logging.getLogger("openlineage").setLevel(logging.CRITICAL + 1)
    parts = {*(only or ()), *([Part.SOURCES] if names else ())} or set(Part)
    found: list[tuple[Part, Diagnosis]] = []
    for part, one in Examination(config, store, names or (), timeout).run(parts):
        if form is TextOrJson.TEXT:
            heading = [] if found and found[-1][0] is part else [part.value]
            print(printable("\n".join([*heading, *_lines(one)])), flush=True)
        found.append((part, one))
    counts = Counter(one.verdict for _, one in found)
    verdict = next((worst for worst in (Verdict.FAIL, Verdict.UNKNOWN) if counts[worst]), Verdict.PASS)
    if form is TextOrJson.JSON:
        print_json({"verdict": verdict, "checks": [{"part": part, **asdict(one)} for part, one in found]})
    else:
        print(f"\nFailed: {counts[Verdict.FAIL]:,}. Could not tell: {counts[Verdict.UNKNOWN]:,}.")
    if verdict is not Verdict.PASS:
        raise typer.Exit(ExitCode.FOUND if verdict is Verdict.FAIL else ExitCode.COULD_NOT_TELL)


def _lines(found: Diagnosis) -> list[str]:
    is_named = found.message.startswith(f"{found.subject}:")
    first, *rest = (found.message if is_named else f"{found.subject}: {found.message}").splitlines()
    rest += [f"-> {found.fix}"] if found.fix else []
    return [f"  {found.verdict:8} {first}", *(f"  {'':8} {line}" for line in rest)]
