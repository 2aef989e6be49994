"""`wording` replaces notices by key, and customers get the ones that show no insides."""

import pytest

from channels.events import Place
from gateway.config.json_schema import schema_of
from gateway.config.wording import wording_at
from gateway.core.addresses import CONSOLE, PROGRAM
from gateway.core.notices import NOTICES, PUBLIC, Wording, placeholders
from tests.gateway.config.support import GATEWAY, SEED

CHANNELS = "channels: [telegram:-200, {address: telegram:dm, allow: everyone}]\n"
STAFF, CUSTOMER = Place("-200"), Place("7", peer="7")
INSIDES = {"tool", "tools", "calls", "reviewers", "level", "requests", "warning"}


def test_a_seeds_wording_wins_over_the_gateways_key_by_key(files):
    gateway = GATEWAY + "wording: {stopped: Halt., new: Von vorn.}\n"
    project = files.load(gateway=gateway, seed=SEED + CHANNELS + "wording: {stopped: 'Angehalten {{so}}.'}\n")
    here, elsewhere = wording_at(project, "telegram", STAFF), wording_at(project, "telegram", Place("-300"))
    assert [here.say(key) for key in ("stopped", "new", "paused")] == [
        "Angehalten {so}.",
        "Von vorn.",
        NOTICES["paused"],
    ]
    assert elsewhere.say("stopped") == "Halt."


def test_only_a_chat_that_is_open_to_everyone_has_customers(files):
    project = files.load(seed=SEED + CHANNELS)
    places = [("telegram", CUSTOMER), ("telegram", STAFF), (CONSOLE, Place("post")), (PROGRAM, Place("any"))]
    assert [wording_at(project, *place).public for place in places] == [True, False, False, False]


@pytest.mark.parametrize(
    ("replacements", "expected"),
    [
        ({"needs_approval": "Moment."}, "Moment."),
        ({"needs_approval": "{tool} wartet."}, NOTICES["needs_approval_public"]),
        ({"needs_approval": "Moment.", "needs_approval_public": "Gleich."}, "Gleich."),
    ],
)
def test_a_replacement_reaches_customers_unless_it_would_show_insides(replacements, expected):
    assert Wording(replacements, public=True).say("needs_approval", tool="refund", reviewers="desk") == expected


def test_no_notice_for_customers_has_a_placeholder_for_insides():
    theirs = [NOTICES.get(key + PUBLIC, text) for key, text in NOTICES.items() if key != "status_tools"]
    assert [text for text in theirs if placeholders(text) & INSIDES] == []
    assert {key.removesuffix(PUBLIC) for key in NOTICES} <= NOTICES.keys()


@pytest.mark.parametrize(("file", "text"), [("seed", SEED), ("gateway", GATEWAY)])
@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("stoped: Halt.", "Did you mean `stopped`?"),
        ("xyzzy: Halt.", "`seedgate schema seed` lists them"),
        ("stopped: Halt, {name}.", "`{name}` is not a placeholder of this notice. It has none"),
        ("too_long: Nur {limit.real}.", "It has {limit}"),
        ("too_long: Nur {limit:>9}.", "`{limit:>9}` is not a placeholder"),
        ("too_long: Nur {}.", "`{}` is not a placeholder"),
        ("too_long: Nur {limit.", "a brace has no partner"),
        ("stopped:", "this is empty"),
    ],
)
def test_a_faulty_replacement_is_refused_with_its_cause(files, file, text, entry, problem):
    assert problem in files.fault(**{file: f"{text}wording:\n  {entry}\n"})


@pytest.mark.parametrize("kind", ["seed", "gateway"])
def test_the_schema_lists_each_key_with_its_text(kind):
    listed = schema_of(kind)["properties"]["wording"]["properties"]
    assert {key: shape["default"] for key, shape in listed.items()} == NOTICES
