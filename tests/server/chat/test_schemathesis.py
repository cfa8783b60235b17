import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from requests import Session
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from tests.server.serving import served


@pytest.mark.integration
def test_no_server_error_inside_a_real_conversation(folder):
    """A made-up id would stop at the 404."""
    with served(folder, "--store", "lineage.db") as (url, _), Session() as session:
        schema = schemathesis.openapi.from_url(f"{url}/api/v1/openapi.json", timeout=300)
        own = session.post(f"{url}/api/v1/conversations").json()["id"]
        statuses = set()

        def check(operation):
            @settings(max_examples=20, phases=[Phase.generate])
            @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode))
            def sent(case):
                case.path_parameters["conversation"] = own
                answer = case.call_and_validate(timeout=300, session=session, checks=[not_a_server_error])
                assert "went wrong" not in answer.text
                statuses.add((operation.path.rpartition("/")[2], answer.status_code))

            sent()

        for operation in (found.ok() for found in schema.get_all_operations()):
            if "{conversation}" in operation.path and operation.method.lower() != "delete":
                check(operation)
    assert {("messages", 200), ("uploads", 400), ("download", 200)} <= statuses
