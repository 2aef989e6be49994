import csv
import io
import json

import pytest

from gateway.core.clock import Clock
from gateway.features.registry import load
from gateway.features.usage import ledger
from gateway.features.usage.caps import dollars
from gateway.llm.client.usage import ModelCall, Usage
from gateway.storage import project_data
from tests.harness.clock import ManualClock
from tests.seedgate.cli.invoking import seedgate

__all__ = ["seedgate"]

GATEWAY = """\
seeds: shop.yaml
accounts: {telegram: {token: "12:abcdefgh"}}
people: {ana: [telegram:user:1, telegram:user:2]}
"""
DAY = 86400
NOW = 1_800_000_000  # 15 January 2027
CALLS = [
    ("shop", "telegram:user:1", "", "a/priced", Usage(1000, 100, 0.5), 0),
    ("shop", "telegram:user:1", "", "a/priced", Usage(1000, 100, 0.25), 0),
    ("shop", "telegram:user:2", '=1+1,"x"', "a/unpriced", Usage(10, 1, None), 0),
    ("desk", "telegram:user:3", "", "a/unpriced", Usage(3 * 10**9, 7, None), 3 * DAY),
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (clock := ManualClock()).jump(NOW - clock.now())
    monkeypatch.setattr("seedgate.cli.common.Clock", lambda: clock)
    (tmp_path / "gateway.yaml").write_text(GATEWAY)
    (tmp_path / "shop.yaml").write_text("instructions: Help.")
    with project_data.opened(project := load(tmp_path / "gateway.yaml"), clock, writes=True) as data:
        for seed, person, tenant, model, usage, age in CALLS:
            at = NOW - age
            about = {"seed": seed, "person": person, "tenant": tenant, "role": "chat"}
            data.store.write_now(ledger.record, project, ModelCall(model, usage, "stop", at, 1), "turn", about)


def report(seedgate, *arguments):
    return json.loads(seedgate("usage", *arguments, "--json").out)


def test_an_unknown_cost_is_never_shown_as_zero(seedgate):
    desk, shop = report(seedgate)
    assert (desk["seed"], desk["total_tokens"], desk["cost_usd"]) == ("desk", 3 * 10**9 + 7, None)
    assert (shop["calls"], shop["unpriced_calls"], shop["cost_usd"]) == (3, 1, 0.75)
    _, desk, shop = seedgate("usage").out.splitlines()
    assert desk.endswith("  unknown") and shop.endswith("$0.75 + unknown")


def test_one_persons_accounts_count_together(seedgate):
    people = {row["person"]: row["prompt_tokens"] for row in report(seedgate, "--by", "person")}
    assert people == {"ana": 2010, "telegram:user:3": 3 * 10**9}


@pytest.mark.parametrize("since", ["2d", "2027-01-14"])
def test_groups_combine_and_older_calls_are_left_out(seedgate, since):
    rows = report(seedgate, "--by", "Seed, model", "--since", since)
    assert [(row["seed"], row["model"], row["calls"]) for row in rows] == [
        ("shop", "a/priced", 2),
        ("shop", "a/unpriced", 1),
    ]


def test_a_cell_that_looks_like_a_formula_stays_text(seedgate):
    rows = list(csv.DictReader(io.StringIO(seedgate("usage", "--by", "tenant", "--csv").out)))
    assert [(row["tenant"], row["cost_usd"]) for row in rows] == [("", "0.75000000"), ('\'=1+1,"x"', "")]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["--by", "sed"], "Did you mean `seed`?"), (["--since", "lately"], "7d"), (["--csv", "--json"], "Choose one")],
)
def test_a_mistake_is_bad_usage(seedgate, arguments, advice):
    refused = seedgate("usage", *arguments)
    assert refused.code == 2 and advice in refused.err


def test_a_tiny_cost_is_not_shown_as_zero():
    assert [dollars(usd) for usd in (0, 0.000015, 0.0002)] == ["$0.00", "$0.00001500", "$0.0002"]


@pytest.mark.parametrize(("cached", "read", "share"), [(900, 1000, "90%"), (0, 0, "0%")])
def test_the_cached_share_is_shown(seedgate, tmp_path, cached, read, share):
    with project_data.opened(project := load(tmp_path / "gateway.yaml"), Clock(), writes=True) as data:
        about = {"seed": "thrifty", "person": "", "tenant": "", "role": "chat"}
        data.store.write_now(
            ledger.record, project, ModelCall("m", Usage(read, 1, 0, cached), "stop", 0, 1), "turn", about
        )
    head, *_, row = (line.split() for line in seedgate("usage").out.splitlines())
    assert row[head.index("CACHED")] == share
