import json

import pytest

from tests.gateway.config.support import GATEWAY, SEED, files, folder
from tests.seedgate.cli.invoking import seedgate

__all__ = ["files", "folder", "seedgate"]

PARCEL = '{"parcel": 7}'
RULES = """\
rules:
  - {tool: credit, when: {amount: {gte: 50}}, tier: 3, quorum: 2}
  - {tool: reroute, requesters: ana, tier: 1}
"""
TENANT = "tenants: {acme: {channels: [telegram:-5, 'telegram:dm'], rules: {tool: reroute, tier: 2}}}"


@pytest.fixture(autouse=True)
def project(files):
    files.write(gateway=GATEWAY + TENANT, seed=SEED + RULES)


@pytest.mark.parametrize(
    ("arguments", "tier"),
    [
        (["reroute", PARCEL], 3),
        (["reroute", PARCEL, "--as", "telegram:user:501"], 1),
        (["reroute", PARCEL, "--as", "ana", "--untrusted"], 3),
        (["reroute", PARCEL, "--in", "telegram:-5/9"], 2),
        (["reroute", PARCEL, "--in", "telegram:user:777"], 2),
        (["print_label"], "deny"),
    ],
)
def test_the_verdict_follows_who_asks_and_where(seedgate, arguments, tier):
    explained = seedgate("explain", "post", *arguments, "--json")
    verdict = json.loads(explained.out)
    assert (explained.code, verdict["tier"]) == (0, tier) and verdict["reasons"]


def test_a_person_is_told_who_decides_and_why_and_no_data_is_left(files, seedgate):
    assert seedgate("explain", "post", "credit", '{"parcel": 7, "amount": "150"}').out.splitlines() == [
        "Tier 3: it waits for 2 of `desk`.",
        "- The amount is 100 or more.",
        "- Rule 1 of the seed says Tier 3 when amount gte 50.",
    ]
    assert not (files.folder / ".seedgate").exists()


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["psot", "track", PARCEL], "Did you mean `post`?"),
        (["post", "trakc", PARCEL], "Did you mean `track`?"),
        (["post", "track"], "parcel: Field required"),
        (["post", "track", "parcel=7"], "not valid JSON"),
        (["post", "track", PARCEL, "--as", "anna"], "Did you mean `ana`?"),
        (["post", "track", PARCEL, "--in", "general"], "--in: `general` is not an address"),
    ],
)
def test_bad_usage_exits_2_with_the_fix(seedgate, arguments, fix):
    refused = seedgate("explain", *arguments)
    assert (refused.code, refused.out) == (2, "") and fix in refused.err
