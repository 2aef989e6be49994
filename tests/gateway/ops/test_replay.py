"""`rules replay`, over chains that a running gateway wrote."""

import asyncio
import json

import pytest
import yaml

from gateway.storage.audit import chain
from tests.fakes import ToolCall
from tests.harness.site import address, person
from tests.manual import put
from tests.seedgate.cli.invoking import seedgate

__all__ = ["seedgate"]

PAGE = ToolCall("read_page", {"name": "faq"})


def refund(order, amount=20):
    return ToolCall("refund", {"order": order, "amount": amount})


def note(text):
    return ToolCall("add_note", {"text": text})


@pytest.fixture
async def desk(site):
    return await site.desk(tools=["refund", "add_note", "read_page", "send_email"], rules=[])


async def ask(site, desk, *calls, press=None, user="ana", text="please"):
    turn = await site.ask(desk.room, user, *calls, text=text)
    if press:
        await desk.press(await desk.card(), "ravi", press)
    await turn.answered()


def changes(site, desk, *rules, options=()):
    desk.seed["rules"] = list(rules)
    site.write()
    found = site.cli("rules", "replay", *options)["changed"]
    return [(next(iter(each["arguments"].values())), each["was"], each["now"], each["decision"]) for each in found]


async def test_new_rules_are_scored_against_the_votes(site, desk, seedgate, monkeypatch):
    await site.start()
    await ask(site, desk, refund(1), press="Approve")
    await ask(site, desk, refund(2), press="Deny")
    await ask(site, desk, note("hello"), press="Approve")
    await ask(site, desk, PAGE, refund(3), press="Deny")
    await site.stop()
    ran = list(site.ledger.calls)

    assert changes(site, desk) == []
    assert changes(site, desk, {"tool": "read_page", "tier": "deny"}) == [("faq", 1, "deny", None)]
    assert changes(site, desk, {"tool": "refund", "tier": 1}) == [(1, 3, 1, "approved"), (2, 3, 1, "denied")]
    monkeypatch.chdir(site.folder)
    shown = seedgate("rules", "replay").out
    assert "2 fewer cards; 1 call that people denied would have run." in shown
    assert shown.partition("always approved")[2].split()[-3:] == ["shop", "add_note", "1"]
    assert site.ledger.calls == ran

    put(site.folder, "next/seeds/shop.yaml", yaml.safe_dump(desk.seed | {"rules": [{"tier": "deny"}]}))
    put(site.folder, "next/gateway.yaml", yaml.safe_dump(site.config))
    assert "4 fewer cards; 5 more refusals" in seedgate("rules", "replay", "-c", "next/gateway.yaml").out


async def test_limits_are_counted_afresh_and_from_before_the_period(site, desk):
    limited = {"tool": "add_note", "tier": 1, "limit": "2/1h"}
    desk.seed["rules"] = [limited]
    await site.start()
    await ask(site, desk, note("a"), note("b"))
    await site.advance(600)
    await ask(site, desk, note("c"), press="Approve")
    await site.advance(3601)
    await ask(site, desk, note("d"))
    await site.stop()

    assert changes(site, desk, limited) == []
    assert changes(site, desk, limited | {"limit": "1/1h"}) == [("b", 1, 3, None)]
    since = site.cli("audit", "list", "--action", "verdict")[2]["at"]
    assert changes(site, desk, limited | {"limit": "2/1d"}, options=["--since", since]) == [("d", 1, 3, None)]


async def test_typed_arguments_and_task_grants_are_recorded_without_anybodys_words(site, desk):
    mail = {"tool": "send_email", "tier": 1, "allow_untrusted": ["body"]}
    desk.seed["rules"], desk.group["grants"] = [mail], "task"
    await site.start()
    await ask(site, desk, PAGE, ToolCall("send_email", {"to": "bo@example.org", "body": "x"}), text="to bo@example.org")
    await ask(site, desk, ToolCall("send_email", {"to": "eve@example.org", "body": "x"}), press="Deny")
    await ask(site, desk, note("one"), note("two"), press="Allow for this task")
    await site.stop()

    assert changes(site, desk, mail) == []
    assert changes(site, desk, mail | {"allow_untrusted": True}) == [("eve@example.org", 3, 1, "denied")]
    assert changes(site, desk, mail, {"tool": "add_note", "tier": 3}) == [("two", 2, 3, None)]
    signed = json.dumps([entry["details"] for entry in site.cli("audit", "list", "--action", "verdict")])
    assert "example.org" not in signed and '"typed": ["to"]' in signed


async def test_the_place_and_the_other_speakers_are_remembered(site, desk):
    desk.seed["rules"] = [runs := {"tool": "add_note", "tier": 1}]
    await site.start()
    await ask(site, desk, note("alone"))
    await ask(site, desk, user="bo")
    await ask(site, desk, note("in company"))
    await site.stop()

    hers = runs | {"requesters": [person(desk.platform, "ana")]}
    assert changes(site, desk, hers) == [("in company", 1, 3, None)]
    site.config["tenants"] = {"acme": {"channels": [address(desk.room)], "rules": [runs | {"tier": 2}]}}
    assert changes(site, desk, runs) == [("alone", 1, 2, None), ("in company", 1, 2, None)]


async def test_older_and_erased_calls_are_counted_and_not_judged(site, desk):
    await site.start()
    await ask(site, desk, PAGE)
    older = chain.PersonalText("discord:user:1", "{}")
    details = {"call": "abc-0", "tool": "refund", "tier": 3}
    await site.runtime.store.write(lambda tx: chain.record(tx, "verdict", "shop", older.person, older, **details))
    await asyncio.to_thread(site.cli, "people", "erase", person(desk.platform, "ana"))

    found = site.cli("rules", "replay")
    assert (found["calls"], found["without_facts"], found["erased"]) == (0, 1, 1)
