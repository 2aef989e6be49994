import runpy
from pathlib import Path

import pytest
import yaml

import seeds
from benchmarks.first_look import EXPECTED
from seedgate import ToolContext, ToolError

STARTER = Path(seeds.__file__).parent / "starter"


@pytest.fixture
def tools():
    return runpy.run_path(str(STARTER / "tools.py"))


def call(id):
    return ToolContext("support", "ana", "web:dm", id)


@pytest.mark.parametrize("name", ["support", "assistant"])
def test_a_seed_has_its_tools_and_the_benchmark_covers_its_suggestions(tools, name):
    seed = yaml.safe_load((STARTER / "seeds" / f"{name}.yaml").read_text())
    assert {EXPECTED[name][prompt][0] for prompt in seed["suggestions"]} == set(seed["tools"]) <= set(tools)


async def test_a_retried_refund_is_applied_once(tools):
    for call_id in ("first", "first", "second"):
        await tools["refund"](1001, 20, call(call_id))
    assert "$40.00 was refunded" in tools["lookup_order"](1001)


@pytest.mark.parametrize(("order", "amount"), [(1001, 89.01), (1001, 0), (1001, -5), (1001, float("nan")), (7, 5)])
async def test_an_impossible_refund_changes_nothing(tools, order, amount):
    with pytest.raises(ToolError):
        await tools["refund"](order, amount, call("first"))
    assert "refunded" not in tools["lookup_order"](1001)


def test_the_card_names_the_customer_or_says_that_there_is_no_such_order(tools):
    assert "$20.00 to Ana Silva" in tools["refund"].describe({"order": 1001, "amount": 20})
    assert "does not exist" in tools["refund"].describe({"order": 7, "amount": 20})


def test_the_clock_knows_cities_by_their_zones(tools):
    assert tools["time_in"]("new york").endswith("in new york.")
    with pytest.raises(ToolError, match="nearest large city"):
        tools["time_in"]("Atlantis")


async def test_a_retried_task_is_listed_once(tools):
    await tools["add_todo"]("call Ravi", call("first"))
    assert (await tools["add_todo"]("call Ravi", call("first"))).count("call Ravi") == 1
