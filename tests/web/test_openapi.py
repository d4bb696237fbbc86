import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
REAL_NAMES = ["STG.ORDERS", "DW.FACT_SALES.AMOUNT", "NIGHTLY", "schema:DW", "ORDERS", "km:IKM Oracle Insert"]


@pytest.fixture(scope="module")
def api(demo_url):
    return schemathesis.openapi.from_url(f"{demo_url}openapi.json")


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_no_request_causes_a_server_error_or_an_undocumented_answer(api, demo_url, mode):
    operations = [result.ok() for result in api.get_all_operations()]
    asked = [operation for operation in operations if operation.query or mode.is_positive]
    assert len(asked) >= 6
    for operation in asked:

        @given(operation.as_strategy(generation_mode=mode), st.sampled_from(REAL_NAMES))
        @settings(max_examples=15, suppress_health_check=list(HealthCheck))
        def check(case, name):
            case.call_and_validate(base_url=demo_url, checks=CHECKS)
            # Made-up names end in a 404, which would leave the other parameters untried.
            if isinstance(case.query, dict) and "name" in case.query:
                case.query["name"] = name
                case.call_and_validate(base_url=demo_url, checks=CHECKS)

        check()
