"""The SQL that Superset generates for each chart, and the columns in it. Nothing of ours takes part.

Superset's own page, in Chromium, turns each chart's parameters into a request. Its server turns that request
into SQL, and sqlglot finds the columns.
"""

import json
import re
import time
from urllib.parse import unquote

import sqlglot
from sqlglot import exp

from tests.connectors.superset.browsing import signed_in

_ASKS_FOR_DATA = re.compile(r"/api/v1/chart/data|/superset/explore_json/")
_REGISTERED = """() => {
  const loaders = [], types = new Set();
  self.webpackChunksuperset.push([[Symbol()], {}, (load) => { loaders.push(load); }]);
  for (const load of loaders)
    for (const id of Object.keys(load.m).filter((id) => String(load.m[id]).includes('name:"ChartMetadata"')))
      for (const registry of Object.values(load(id))) registry().keys().forEach((type) => types.add(type));
  return [...types];
}"""


def generated(superset, dashboard, charts):
    """The statements of each of these charts by its id, and the types of chart that the page knows."""
    with signed_in(superset, "admin") as page, superset.client() as client:
        requests = {}
        page.route(_ASKS_FOR_DATA, lambda route: _keep(route.request, requests))
        page.goto(f"{superset.url}/superset/dashboard/{dashboard}/", timeout=120_000)
        deadline = time.monotonic() + 400
        while missing := set(charts) - requests.keys():
            assert time.monotonic() < deadline, f"the page asked for no data for the charts {missing}"
            page.wait_for_timeout(500)
        types = page.evaluate(_REGISTERED)
        page.goto("about:blank")
        return {key: _statements(page, client, *requests[key]) for key in charts}, types


def _keep(request, requests):
    """A request for data is never answered, so that no time goes into drawing."""
    if chart := re.search(r'"slice_id": ?(\d+)', unquote(request.url)):
        requests[int(chart[1])] = request.url, request.headers, request.post_data


def _statements(page, client, url, headers, body):
    if "explore_json" in url:
        answers = [page.request.post(f"{url}&query=true", headers=headers, data=body).json()]
    else:
        answers = client.post("chart/data", json.loads(body) | {"result_type": "query"})["result"]
    assert all(answer.get("query") for answer in answers), (url, answers)
    return [answer["query"] for answer in answers]


def uses(statements):
    """The columns of the table or of the virtual dataset's query, by the output or clause with them."""
    found = {"outputs": {}, "filter": set(), "group": set(), "sort": set()}
    for statement in statements:
        select = sqlglot.parse_one(statement, read="postgres")
        outputs = {item.alias_or_name: _names(item) for item in select.expressions}
        found["outputs"] |= outputs
        for key in ("where", "having"):
            found["filter"] |= _names(select.args.get(key))
        found["group"] |= _names(select.args.get("group"))
        found["sort"] |= _sorted_by(select, outputs)
        for join in select.args.get("joins") or ():  # It keeps only the leading series.
            top = join.this.this
            found["filter"] |= _sorted_by(top, {item.alias_or_name: _names(item) for item in top.expressions})
    return found


def query_columns(statement):
    """The warehouse's columns that a virtual dataset's query names, as (table, column)."""
    query = sqlglot.parse_one(statement, read="postgres").find(exp.Subquery)
    tables = {table.alias_or_name: table.name for table in query.find_all(exp.Table)}
    return {(tables[column.table], column.name) for column in query.find_all(exp.Column)}


def _sorted_by(select, outputs):
    keys = [item.this for item in select.args["order"].expressions] if select.args.get("order") else []
    is_output = [isinstance(key, exp.Column) and not key.table and key.name in outputs for key in keys]
    return set().union(
        *(outputs[k.name] if flag else _names(k) for k, flag in zip(keys, is_output, strict=True))
    )


def _names(node):
    return {column.name for column in node.find_all(exp.Column)} if node else set()
