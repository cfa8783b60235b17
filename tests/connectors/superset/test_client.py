"""What a real Superset cannot be made to do on demand. The rest is in live_reading.py."""

import json

import httpx
import pytest

from lineage_assets.connectors.superset.client import Client, base_url
from lineage_assets.model.errors import LineageError


def client_of(answer, login=None):
    return Client(httpx.Client(transport=httpx.MockTransport(answer)), "http://127.0.0.1", login, "token")


def test_a_list_that_moves_between_its_pages_is_read_again():
    ids = list(range(150))

    def answer(request):
        start = json.loads(request.url.params["q"])["page"] * 100
        body = {"count": len(ids), "result": [{"id": number} for number in ids[start : start + 100]]}
        if 0 in ids:
            ids.remove(0)
        return httpx.Response(200, json=body)

    assert [row["id"] for row in client_of(answer).listed("chart")] == list(range(1, 150))


def test_a_read_is_tried_again_after_a_gateways_error_but_a_write_is_not():
    statuses = iter((503, 429, 200, 200, 503))
    client = client_of(
        lambda _: httpx.Response(next(statuses), headers={"Retry-After": "0"}, json={"result": "x"})
    )
    assert client.get("chart/1") == {"result": "x"}
    with pytest.raises(LineageError, match="503 to PUT chart/1"):
        client.put("chart/1", {})


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (httpx.Response(200, text="<html>Sign in</html>"), "does not answer as Superset's REST API"),
        (httpx.Response(200, json=[]), "does not answer as Superset's REST API"),
        (httpx.Response(200, json={"count": 10**6, "result": []}), "more than 100,000 charts"),
        (httpx.Response(200, json={"count": 5, "result": []}), "kept changing"),
        (httpx.Response(403, json={}), "does not let this user GET chart/"),
    ],
)
def test_an_odd_answer_is_explained(response, said):
    with pytest.raises(LineageError, match=said):
        client_of(lambda _: response).listed("chart")


@pytest.mark.parametrize("end", ["", "/", "/api/v1/", "/superset/welcome/", "/superset/dashboard/3/?x=1"])
def test_the_address_of_a_page_will_do(end):
    assert base_url(f"https://me:pw@bi.example.com/apps{end}") == "https://bi.example.com/apps"
