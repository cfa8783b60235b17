"""The real commands, with the real clients."""

import json
import signal
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import anyio
import httpx
import pytest
import schemathesis
from fastapi import FastAPI
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import sql_job
from requests import HTTPError, Session
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from lineage_assets import open_graph
from lineage_assets.analysis.tools import TOOLS
from lineage_assets.server.errors import Refusal
from lineage_assets.server.routes import explorer
from tests.analysis.stores import fill_store
from tests.server.serving import READER, WRITER, served

pytestmark = pytest.mark.integration


def emit(url, token, table, **options):
    transport = {"type": "http", "url": url, "auth": {"type": "api_key", "apiKey": token}, **options}
    client, run = OpenLineageClient(config={"transport": transport}), Run(str(uuid.uuid4()))
    query = sql_job.SQLJobFacet(f"insert into d.s.{table} (total) select sum(fee) from d.s.orders")
    tables = {
        "inputs": [InputDataset("postgres://db:5432", "d.s.orders")],
        "outputs": [OutputDataset("postgres://db:5432", f"d.s.{table}")],
    }
    for state, facets, more in ((RunState.START, {"sql": query}, tables), (RunState.COMPLETE, {}, {})):
        now = datetime.now(UTC).isoformat()
        client.emit(RunEvent(eventType=state, eventTime=now, run=run, job=Job("etl", table, facets), **more))


def test_what_the_openlineage_client_sent_survives_a_kill(tmp_path):
    tables = [f"sums{number}" for number in range(8)]
    tokens = {"LINEAGE_READ_TOKEN": READER, "LINEAGE_WRITE_TOKEN": WRITER}
    with served(tmp_path, "--store", "new.db", env=tokens) as (url, process), ThreadPoolExecutor(8) as pool:
        with pytest.raises(HTTPError, match="403"):
            emit(url, READER, "refused")
        list(pool.map(lambda table: emit(url, WRITER, table), tables[1:]))
        emit(url, WRITER, tables[0], compression="gzip")
        process.kill()
    graph = open_graph(tmp_path / "new.db")
    assert [one["dataset"] for one in graph.impact("orders.fee")["affected"] if one["column"]] == [
        f"d.s.{table}" for table in tables
    ]


def test_the_command_refuses_what_is_unsafe_or_taken_and_stops_cleanly(tmp_path, lineage):
    exposed = lineage("serve", "--allow-host", "lineage.example.com", "--port", "0")
    assert (exposed.returncode, "needs a token" in exposed.stderr) == (2, True)
    with served(tmp_path) as (url, process):
        assert httpx.get(f"{url}/api/v1/health", trust_env=False).json() == {"status": "ok"}
        taken = lineage("serve", "--port", url.rpartition(":")[2])
        assert (taken.returncode, "Address already in use" in taken.stderr) == (2, True)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=60)[1]


def test_the_mcp_client_lists_and_calls_the_tools(tmp_path):
    arguments = ["-m", "lineage_assets.cli", "mcp", "--store", str(fill_store(tmp_path / "lineage.db"))]

    async def talk():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            calls = [("trace", {"name": "mart.revenue"}), ("trace", {"name": "revenue"}), ("drop", {})]
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    tools, (traced, unclear, unknown) = anyio.run(talk)
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == list(TOOLS)
    assert json.loads(traced.content[0].text)["origins"] == ["raw.orders.amount"]
    assert (traced.is_error, unclear.is_error, unknown.is_error) == (False, True, True)
    assert "ledger.revenue" in unclear.content[0].text


REAL = {
    **dict.fromkeys(
        ("name", "a", "b"), ("mart", "mart.revenue", "::stg", "raw.orders.amount", "stg.amount.x")
    ),
    **dict.fromkeys(("column", "a_column", "b_column"), ("", "", "revenue", "amount")),
    **dict.fromkeys(("at", "since"), ("", "", "2025-03-15", "0001-01-01", "9999-12-31")),
    "workspace": ("",),
}


def test_schemathesis_finds_no_server_error(tmp_path):
    """Made-up names stop at the 404, so half of the cases get real ones."""
    with served(tmp_path, "--store", fill_store(tmp_path / "lineage.db")) as (url, _), Session() as session:
        schema = schemathesis.openapi.from_url(f"{url}/api/v1/openapi.json", timeout=300)
        described = FastAPI()
        described.include_router(
            explorer.router, prefix="/api/internal", responses={"4XX": {"model": Refusal}}
        )
        internal = schemathesis.openapi.from_dict(described.openapi())
        operations = [found.ok() for one in (schema, internal) for found in one.get_all_operations()]
        succeeded = set()

        def check(operation):
            cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

            @settings(max_examples=20, phases=[Phase.generate])
            @given(cases, st.randoms(use_true_random=False))
            def sent(case, chance):
                if isinstance(case.query, dict) and chance.random() < 0.5:
                    case.query = case.query | {k: chance.choice(REAL[k]) for k in REAL if k in case.query}
                checks = [not_a_server_error, response_schema_conformance]
                answer = case.call_and_validate(timeout=300, base_url=url, session=session, checks=checks)
                succeeded.update([operation.path] * (answer.status_code == 200))

            sent()

        for operation in operations:
            check(operation)
    assert {f"/api/v1/{name}" for name in ("trace", "impact", "sql", "lineage/batch")} <= succeeded
    assert "/api/internal/graph" in succeeded
