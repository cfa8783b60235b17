"""The parts of the surface that show only when the product runs. It runs on the format 1 sample."""

import json
import logging
import os
import re
import subprocess
from contextlib import contextmanager, redirect_stdout
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import dagster as dg
import duckdb
from typer.testing import CliRunner

from lineage_assets import declare_lineage, open_graph, with_lineage
from lineage_assets.analysis.tools import TOOLS
from lineage_assets.api import ask
from lineage_assets.cli import demo, store
from lineage_assets.cli.console import TextOrJson
from lineage_assets.cli.main import app
from lineage_assets.connectors.notifications.webhook import payload
from lineage_assets.connectors.superset.writes import Change, Writes, Written
from lineage_assets.model.definition import Basis
from lineage_assets.model.graph import Disagreement
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.notice import Casualty, Notice
from lineage_assets.orchestration.harvest.names import SOURCES_TAG
from lineage_assets.orchestration.sensor import status
from lineage_assets.orchestration.sensor.report import TickReport
from tests.claude.mock_api import MockClaude, says
from tests.delivery.receiver import Receiver, isolated_environment
from tests.server.serving import READER, TOKENS, WRITER, bearer, client_of
from tests.store.format_1.sample import KEPT, restore_project, restore_store
from tests.surface.declared import PACKAGE, commands, has_csv
from tests.surface.promises import Schemas, of_value
from tests.sync.extraction.reader import answering, column

_MAPS = ("properties", "values", "totals", "view", "dropped", "rows")
_OFFSET = re.compile(r'(^|[",])\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:', re.MULTILINE)
_MORE_CONFIG = """\
entities: [{url: "duckdb:///rows.duckdb", namespace: "mssql://db:1433"}]
exports:
  NAME: {format: json, git: published, schedule: "@daily"}
"""
_RUNS = """\
sql sql/staging.sql
sql sql/daily.sql --dialect tsql
init --dry-run
trace mart.revenue.total --rows
trace mart.daily
impact raw.orders.amount
impact --unused
history mart.revenue.total
diff stg.sales
compare mart.revenue.total mart.legacy.total
status
ask where does mart.revenue.total come from
check --base old.sql --head new.sql
check --base . --head .
tags
tags pii
policy
signoff
gaps
ai
ai helper
ai --answer a1
entity raw.orders.id 1
entity raw.orders.id 1 --direction down
audit mart.revenue.total
audit helper
audit raw.orders.id --key 1
audit --verify evidence.html
export
publish
docs
review --all
review sample --size 1 --seed 1
review reject PHONE
review undo PHONE
review accept PHONE
review suggest
evaluate cases.yaml --dry-run
evaluate cases.yaml
doctor --only config --timeout 600
outbox
outbox retry
outbox send
outbox drop --all
store info
store aliases
store alias raw.customer --reset
store disagreements
store verify
store reindex
store prune --before 2025-01-01
store copy copy.db
store forget documents:shop/wiki
scan --claude-dry-run
scan --claude
scan SUPERSET marts.sql --no-claude --store superset.db
superset validate --store superset.db
""".splitlines()
_BY_HAND = ("lineage demo", *(f"lineage superset {one}" for one in ("enrich", "dashboard", "undo")))
_SAME_CSV = ("sql sql/daily.sql --dialect tsql", "trace mart.daily", "check --base . --head .")
_NOT_OURS = ("lineage outbox show",)
_MART = "CREATE TABLE nursery.marts.finance_daily_revenue (net_revenues int)"
_CASES = """\
schemas: {raw.orders: [amount], mart.daily: [total]}
cases:
  - {file: sql/daily.sql, text: "-- mart.daily.total is SUM(amount) of raw.orders", columns: [a.x -> b.x]}
"""


@contextmanager
def in_the_sample(folder):
    restore_project(folder)
    with isolated_environment(folder), MockClaude() as claude, Receiver() as receiver:
        location = restore_store(folder / "lineage.db")
        os.environ.update(
            claude.env, LINEAGE_STORE=location, SHOP_HOOK=receiver.url, OPENLINEAGE_URL=receiver.url
        )
        with Path("lineage.yaml").open("a") as file:
            file.write(_MORE_CONFIG)
        logger = logging.getLogger("openlineage")  # `lineage doctor` silences it.
        level = logger.level
        try:
            yield claude
        finally:
            logger.setLevel(level)


def json_answers(folder):
    with in_the_sample(folder) as claude:
        _prepare(claude)
        known = dict(commands())
        phone = next(one["id"] for one in open_graph().tags()["suggestions"] if one["column"] == "phone")
        words = {"PHONE": phone, "SUPERSET": str(PACKAGE / "demo" / "estate" / "superset")}
        left = {path for path, one in known.items() if any("--format" in p.opts for p in one.params)}
        for line in _RUNS:
            path = max((path for path in known if f"lineage {line} ".startswith(f"{path} ")), key=len)
            arguments = [words.get(word, word) for word in line.split()]
            yield from _answers(f"lineage {line}", arguments)
            if has_csv(known[path]) and line not in _SAME_CSV:
                yield from _header(f"lineage {line}", arguments)
            left.discard(path)
        assert left == {*_BY_HAND, *_NOT_OURS}, "add a run of each command that reports to _RUNS"
        yield from _by_hand()


def _prepare(claude):
    total = column("raw.orders.amount", "mart.daily.total", "SUM(amount)", "AGGREGATION")
    extract = answering({"sql/daily.sql": [total]})
    unsure = says({"answer": "unsure", "choice": None, "reason": "Nothing tells."})
    claude.respond = lambda request: unsure if request.get("tools") else extract(request)
    with Path("lineage.yaml").open("a") as file:
        file.write(claude.yaml())
    view = "; CREATE VIEW v AS SELECT b FROM t"
    texts = {"old.sql": f"CREATE TABLE t (a int, b int){view}", "new.sql": f"CREATE TABLE t (a int){view}"}
    for name, text in {**texts, "cases.yaml": _CASES, "marts.sql": _MART}.items():
        Path(name).write_text(text)
    Path("evidence.html").write_bytes((KEPT / "evidence.html").read_bytes())
    subprocess.run(["git", "init", "--quiet", "--bare", "published"], check=True)
    with duckdb.connect("rows.duckdb") as rows:
        rows.execute(
            "CREATE SCHEMA raw; CREATE TABLE raw.orders AS SELECT 1 AS id, 2 AS customer_id, 3 AS amount"
        )


def _answers(subject, arguments):
    done = CliRunner().invoke(app, [*arguments, "--format", "json"], catch_exceptions=False)
    answer = json.loads(done.stdout)
    assert next(iter(answer)) == "format_version", subject
    assert not _OFFSET.search(done.stdout), f"{subject}: a time ends in Z"
    yield f"{subject} exits with", str(done.exit_code)
    yield from of_value(f"{subject} $", answer, _MAPS)


def _header(subject, arguments):
    done = CliRunner().invoke(app, [*arguments, "--format", "csv"], catch_exceptions=False)
    assert not _OFFSET.search(done.stdout), f"{subject}: a time ends in Z"
    for place, name in enumerate(done.stdout.partition("\n")[0].split(","), 1):
        yield f"{subject} as CSV", f"{place:02}. {name}"


def _by_hand():
    """These take minutes, a Superset or two sources at odds, so their answers are made from the parts."""
    table = DatasetRef("t")
    side = ("source", Basis.SCANNED, (ColumnRef(table, "a"),))
    odds = store._disagreement_json(Disagreement(table, "job", "b", *side, *side))
    yield from of_value("lineage store disagreements $", {"disagreements": [odds]})
    notice = Notice("id", datetime.now(UTC), untraced=(Casualty("t", "why"),))
    yield from of_value("a notice's post to a webhook $", payload(notice))
    written = Written("chart", 1, "a", "update", (Change("description", None, "b"),))
    yield from of_value("lineage superset enrich, dashboard and undo $", Writes(written=[written]).to_dict())
    with redirect_stdout(StringIO()) as out:
        demo._report(
            Path(), 0, TickReport(), ask(None, None).trace("mart.legacy", False), TextOrJson.JSON, True
        )
    yield from of_value("lineage demo $", json.loads(out.getvalue()), ("trace",))


def rest(folder):
    with in_the_sample(folder), client_of(folder / "lineage.db", **TOKENS) as client:
        document = client.get("openapi.json").json()
        for path, methods in document["paths"].items():
            for method, route in methods.items():
                yield from _route(f"{method.upper()} {path}", route, document["components"]["schemas"])
        yield from _refusals(client)
        metrics = client.get("../../metrics", headers=bearer(READER)).text
        for name, labels in re.findall(r"^(lineage_\w+)(\{.*\})?", metrics, re.MULTILINE):
            yield "GET /metrics", name + "".join(f" by {label}" for label in re.findall(r'(\w+)="', labels))
        for one in client.get("exports", headers=bearer(READER)).json()["formats"]:
            yield f"the export {one['name']}", f"{one['filename']} as {one['media_type']}"


def _route(name, route, named):
    taken, given = Schemas(named, is_input=True), Schemas(named, is_input=False)
    yield f"{name} takes", "a request"
    for one in route.get("parameters", ()):
        yield from taken.of_key(f"{name} takes", one["name"], one["schema"], one.get("required", False))
    for body in route.get("requestBody", {}).get("content", {}).values():
        yield from taken.of(f"{name} body", body["schema"])
    for code, answer in route["responses"].items():
        for kind, body in answer.get("content", {"nothing": {}}).items() if code.startswith("2") else ():
            yield f"{name} answers", f"{code} {kind}"
            yield from given.of(f"{name} answer", body.get("schema", {}))


def _refusals(client):
    reader = bearer(READER)
    answers = {
        "a bad time": client.get("trace?name=mart.daily&at=soon", headers=reader),
        "a bad parameter": client.get("trace?table=a", headers=reader),
        "no token": client.get("info"),
        "a read-only token": client.post("lineage", json={}, headers=reader),
        "an unclear name": client.get("trace?name=total", headers=reader),
        "no such route": client.get("nothing", headers=reader),
        "too large a batch": client.post("lineage/batch", json=[{}] * 1001, headers=bearer(WRITER)),
        "another host": client.get("info", headers={"Host": "other.example.com"}),
    }
    for cause, answer in answers.items():
        yield f"the error for {cause}", str(answer.status_code)
        yield from of_value(f"the error for {cause} $", answer.json())


def mcp_answers(folder):
    given = {"name": "mart.revenue.total", "a": "mart.revenue.total", "b": "mart.legacy.total"}
    with in_the_sample(folder), client_of(folder / "lineage.db") as client:
        for name, tool in TOOLS.items():
            arguments = {key: given[key] for key in tool.schema.get("required", ())}
            arguments |= {"diff": {"name": "stg.sales"}, "impact": {"name": "raw.orders.amount"}}.get(
                name, {}
            )
            answer = tool.call(client.service.graphs, {**arguments, "limit": 1 if name == "search" else 30})
            yield from of_value(f"{name} answer", answer, _MAPS)


def dagster(folder):
    @dg.asset(metadata={"dagster/table_name": "mart.ASSET"} | declare_lineage({"x": "raw.orders.id"}))
    def ASSET():
        return dg.MaterializeResult(metadata={"dagster/column_schema": dg.TableSchema([dg.TableColumn("x")])})

    superset = "  - {name: SOURCE, kind: superset, url: 'http://127.0.0.1', enrich: {}}\n"
    with in_the_sample(folder) as claude:
        file = Path("lineage.yaml")
        file.write_text(file.read_text().replace("aliases:", f"{superset}aliases:") + claude.yaml())
        os.environ["LINEAGE_EXPLORER_URL"] = "http://127.0.0.1:3100"
        defs = with_lineage(dg.Definitions([ASSET]), check="warn", policy="lineage-policy.yaml", config=file)
        yield from _definitions(defs)
        own = ("wiki", "claude/extraction", "exports/NAME", "enriched/SOURCE")
        keys = [["lineage_harvest", *one.split("/")] for one in own]
        selection = dg.AssetSelection.assets("ASSET", *keys).without_checks()
        claude.respond = answering({})
        subprocess.run(["git", "init", "--quiet", "--bare", "published"], check=True)
        with patch(
            "lineage_assets.sync.superset.commands.enrich", return_value=Writes(url="http://superset")
        ):
            done = dg.materialize(defs.assets, selection=selection)
        for event in done.get_asset_materialization_events():
            made = event.materialization
            yield from ((f"metadata of {made.asset_key.to_user_string()}", key) for key in made.metadata)
    held = TickReport(waiting=1, held="why", destinations=("a",))
    observation, _ = status.observation_due(status.Status(held, "LOCATION", 1e9, 1e9), None)
    yield from (
        (f"observations of {observation.asset_key.to_user_string()}", k) for k in observation.metadata
    )


def _definitions(defs):
    for kind in ("sensors", "schedules", "jobs"):
        yield from ((kind, one.name) for one in getattr(defs, kind))
    yield from (("asset checks", key.name) for checks in defs.asset_checks for key in checks.check_keys)
    for asset in defs.assets:
        for spec in getattr(asset, "specs", [asset]):
            key = spec.key.to_user_string()
            if key.startswith("lineage_") or key.endswith("raw/orders"):
                yield "assets", f"{key} in {spec.group_name}"
                yield from ((f"metadata of {key}", one) for one in spec.metadata if "/" in one)
        if isinstance(asset, dg.AssetsDefinition) and asset.node_def.name != "ASSET":
            fields = getattr(asset.op.config_schema.config_type, "fields", {})
            yield from ((f"config of the op {asset.op.name}", name) for name in fields)
    yield "run tags", SOURCES_TAG
