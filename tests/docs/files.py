"""Gives each file that the manual shows to what really reads it."""

import json
import re
from pathlib import Path

import yaml

from lineage_assets import analyze_sql
from lineage_assets.sync.config import SECTIONS, load_config
from lineage_assets.sync.decisions import load_decisions
from lineage_assets.sync.extraction.evaluation import load_cases
from lineage_assets.sync.governance.policy_file import load_policy
from tests.docs import spelling

_CONFIG_KEYS = {"project", "sources", *(key for model in SECTIONS for key in model.model_fields)}


def load(block, shell):
    file = shell.folder.parent / "shown" / f"{block.line}.{block.language}"
    file.parent.mkdir(exist_ok=True)
    file.write_text(block.text)
    keys = set(yaml.safe_load(block.text))
    reader = _config if keys <= _CONFIG_KEYS else next((_READERS[k] for k in _READERS if k in keys), None)
    assert reader, f"nothing reads {block}: add its reader to {__name__}, or list it in NOT_RUN_BLOCKS"
    with shell.patch.context() as patch:
        for name in re.findall(r"\$\{(\w+)\}", block.text):
            patch.setenv(name, "https://unused.example.com/x" if re.search("URL|WEBHOOK", name) else "secret")
        reader(file, shell, patch)


def _config(file, shell, patch):
    if not re.search("^sources:", file.read_text(), re.MULTILINE):
        file.write_text(f"sources: []\n{file.read_text()}")
    config = load_config(file)
    for section in (*config.sections.values(), *(entry.section for entry in config.sources)):
        section.read()


def _key_of_a_warehouse(file, shell, patch):
    file.write_text(f"sources:\n- name: db\n  kind: warehouse\n  {file.read_text()}")
    _config(file, shell, patch)


def _component(file, shell, patch):
    from dagster import ResolutionContext

    from lineage_assets import LineageComponent

    document = yaml.safe_load(file.read_text())
    assert document["type"] == "lineage_assets.LineageComponent"
    patch.setenv("LINEAGE_STORE", "lineage.db")
    model = LineageComponent.get_model_cls()(**document.get("attributes", {}))
    LineageComponent.resolve_from_model(ResolutionContext.default(), model)
    for defs in Path("src").glob("*/defs"):
        shell.write({defs / "lineage" / "defs.yaml": file.read_text()})


def _transport(file, shell, patch):
    from lineage_assets.connectors.openlineage.client import configured_destinations

    assert yaml.safe_load(file.read_text())["transport"]["type"] == "file"
    patch.setenv("OPENLINEAGE_CONFIG", str(file))
    patch.delenv("OPENLINEAGE_URL", raising=False)
    with configured_destinations() as (destination,):
        assert "openlineage.jsonl" in destination.label


def _mappings(file, shell, patch):
    store = ("--store", str(file.with_suffix(".db")))
    assert "warning" not in shell.lineage("scan", str(file), *store)
    origins = json.loads(shell.lineage("trace", "sales.gross", "--format", "json", *store))["origins"]
    assert {origin["column"] for origin in origins} == {"net", "tax"}


def _mcp_client(file, shell, patch):
    (server,) = json.loads(file.read_text())["mcpServers"].values()
    assert (server["command"], list(spelling.faults_of_arguments(server["args"]))) == ("lineage", [])


def _lineage_json(file, shell, patch):
    query = "INSERT INTO mart.bills (due) SELECT SUM(fee) FROM orders"
    real = analyze_sql(query, schema={"db.sales.orders": {"id": "INT", "fee": None}}).to_dict()
    assert not (found := list(_differences(json.loads(file.read_text()), real, is_excerpt=True))), found


def _output_of(*arguments):
    def compare(file, shell, patch):
        real = json.loads(shell.lineage(*arguments, "--format", "json"))
        assert not (found := list(_differences(json.loads(file.read_text()), real, is_excerpt=False))), found

    return compare


def _review(file, shell, patch):
    shell.lineage("review", "undo", *load_decisions(Path("lineage-decisions.yaml")).by_id)
    _output_of("review")(file, shell, patch)


def _differences(shown, real, is_excerpt, at=""):
    """An excerpt has real values, but not every key. Otherwise there is every key, with any value."""
    if isinstance(shown, dict) and isinstance(real, dict):
        yield from (
            f"{at}.{key}" for key in (shown.keys() - real.keys() if is_excerpt else shown.keys() ^ real)
        )
        for key in shown.keys() & real.keys():
            yield from _differences(shown[key], real[key], is_excerpt, f"{at}.{key}")
    elif isinstance(shown, list) and isinstance(real, list):
        if shown and not real:
            yield f"{at} is empty"
        elif shown:
            yield from min((list(_differences(shown[0], one, is_excerpt, at)) for one in real), key=len)
    elif (shown not in ("...", real)) if is_excerpt else type(shown) is not type(real):
        yield f"{at}: {shown!r} is {real!r}"


# By the first of these keys that the file has.
_READERS = {
    "reads": _lineage_json,
    "store": _output_of("scan"),
    "items": _review,
    "decisions": lambda file, *_: load_decisions(file),
    "rules": lambda file, *_: load_policy(file),
    "masking": lambda file, *_: load_policy(file),
    "cases": lambda file, *_: load_cases(file),
    "type": _component,
    "transport": _transport,
    "mappings": _mappings,
    "mcpServers": _mcp_client,
    "url": _key_of_a_warehouse,
}
