"""A person's own account at an MCP server, where it meets teams, forged tools, programs, interruptions and memory."""

import json

from gateway.core.addresses import Address
from gateway.core.people import OPERATOR
from gateway.core.places import place_of
from gateway.features.mcp.tables import OAuthRecord
from gateway.features.memory.summaries import Span, summarise
from gateway.runtime.context import TurnContext
from gateway.storage.db.tables import Approval, Kind, Status
from tests.fakes import ToolCall
from tests.gateway.features.forge.smith import AT_ONCE, compose
from tests.gateway.features.mcp.office import CLOSE, LINK, MY_ISSUES, has_button
from tests.harness import address
from tests.promises.support import command, finished, team

PRIVATE = "the merger is off"


def prompts(*turns):
    return json.dumps([request.raw for turn in turns for request in turn.requests])


async def test_a_bystander_in_the_thread_gets_no_link_and_cannot_end_the_wait(site, office):
    await office.start()
    first = await finished(site, office.desk.room, "ben")
    await site.follow(first, "ana", MY_ISSUES)
    card, link = await office.desk.room.expect(has_button("New link")), await office.link("ana")
    for button in ("New link", "Cancel"):
        await office.desk.press(card, "ben", button)
    await site.flush(first, "ben")

    assert [each.status for each in site.rows(Approval)] == [Status.PENDING]
    seen = [str(each.raw) for chat in (office.desk.room, office.dm("ben")) for each in chat.messages]
    assert not LINK.search(str([seen, [request.raw for request in site.model.requests]]))
    assert (await office.browser.get(link)).status_code == 200


async def test_someone_whom_the_bot_cannot_write_to_is_told_how_to_get_the_link(site, office):
    await office.start("telegram")
    turn = await site.ask(office.desk.room, "ana", MY_ISSUES)
    card = await office.desk.room.expect(has_button("New link"))
    await site.settle()
    assert "direct message" in card.text and "can't initiate" in office.desk.platform.violations.pop().reason

    await office.command("ana", "start")
    await office.desk.press(card, "ana", "New link")
    await office.sign_in("ana")
    await turn.answered()
    assert office.accounts == ["ana"]


async def test_a_seat_waits_for_the_requester_and_uses_their_account(site, office, tracker):
    await office.start()
    await office.connect("ben")
    launch, (seat,) = team(site, [MY_ISSUES])
    office.desk.seed["rules"] = [{"tool": "launch_agency", "tier": 1}]
    await site.reload()
    turn = await site.ask(office.desk.room, "ana", launch)
    await office.sign_in("ana")
    await turn.answered()
    assert office.accounts == ["ben", "ana"] and "ran for ana" in seat.results[0]


async def test_a_forged_tool_uses_the_account_of_whoever_calls_it(site, office, smiths):
    judge = site.model.settings | {"name": "openai/judge"}
    await office.start(seed={"emergent": AT_ONCE, "models": {"judge": judge}})
    await office.connect("ana")
    forge = compose("mine", {"tool": "tracker_my_issues", "input": {}}, testCases=[{"input": {}}])
    await smiths.turn(office.dm("ana"), forge, ToolCall("mine"))
    assert await smiths.scopes() == {"mine": "agent"}

    turn = await site.ask(office.dm("ben"), "ben", ToolCall("mine"))
    await office.sign_in("ben")
    await turn.answered()
    assert "ran for ben" in turn.results[0] and "ran for ana" not in prompts(turn)


async def test_a_caller_of_the_http_api_cannot_borrow_an_account_by_naming_its_owner(site, office):
    key = "a-key-of-the-billing-service"
    await office.start(http={"keys": {"billing": {"key": key, "seeds": ["shop"]}}})
    await office.connect("ana")
    script = site.director.script(MY_ISSUES)
    await office.browser.post(
        f"http://127.0.0.1:{office.port}/v1/chat/completions",
        headers={"Authorization": f"Bearer {key}"},
        json={"model": "shop", "user": "ana", "messages": [{"role": "user", "content": script.tag}]},
    )
    assert "no person asked for this" in script.results[0] and office.accounts == ["ana"]


async def test_a_sign_in_survives_a_crash_halfway_and_the_call_runs_once(site, office):
    await office.start()
    turn = await site.ask(office.dm("ana"), "ana", MY_ISSUES)
    way_back = await office.way_back(await office.link("ana"), "ana")
    await site.settle()
    await site.crash()
    await office.serve()
    assert "is connected" in (await office.browser.get(way_back)).text
    await site.advance(60)
    await turn.answered()
    assert office.accounts == ["ana"]


async def test_a_call_that_was_corrected_during_the_sign_in_does_not_run(site, office, tracker):
    await office.start(seed={"steering": True, "rules": [{"tool": "tracker_*", "tier": 1, "allow_untrusted": True}]})
    await office.connect("ben")
    turn = await site.ask(office.dm("ana"), "ana", CLOSE)
    link = await office.link("ana")
    await site.settle()
    await site.advance(5)
    correction = await finished(site, office.dm("ana"), "ana", text="No, leave it open.")
    await office.browser.get(await office.way_back(link, "ana"))
    await turn.answered()
    assert office.accounts == ["ben"] and "wrote again" in turn.results[-1] and correction.tag in prompts(turn)


async def test_after_a_restore_no_link_token_or_waiting_call_is_left(site, office):
    await office.start()
    await office.connect("ben")
    turn = await site.ask(office.dm("ana"), "ana", MY_ISSUES)
    link = await office.link("ana")
    await site.settle()
    await command(site, "backup", backup := str(site.folder / "monday.backup"))
    await site.stop()
    await command(site, "restore", backup)
    await office.serve()
    await site.settle()
    assert (await office.browser.post(link)).status_code == 410
    assert not (site.rows(OAuthRecord) or site.rows(Approval, status=Status.PENDING) or turn.answers)


async def test_a_person_who_is_erased_halfway_through_a_sign_in_leaves_no_token(site, office):
    await office.start()
    await site.ask(office.dm("ana"), "ana", MY_ISSUES)
    way_back = await office.way_back(await office.link("ana"), "ana")
    await site.settle()
    await command(site, "people", "erase", "ana")
    assert (await office.browser.get(way_back)).status_code == 410
    assert not (site.rows(OAuthRecord) or site.rows(Approval, kind=Kind.SIGN_IN, status=Status.PENDING))


async def test_what_the_model_copies_from_a_result_reaches_nobody_else_by_history_memory_or_summary(site, office):
    await office.start("discord", seed={"memory": "seed"})
    await office.connect("ana")
    room, note = office.desk.room, ToolCall("remember", {"text": f"The news: {PRIVATE}."})
    await finished(site, room, "ana", MY_ISSUES, note)
    later = await finished(site, room, "ana", note)
    assert "in private" in later.results[-1]

    recall = ToolCall("memory_read", {"query": "The news"})
    his = [await finished(site, chat, "ben", recall, text="The news?") for chat in (room, office.dm("ben"))]
    assert PRIVATE not in prompts(*his) and "ran for ana" not in prompts(*his)
    assert PRIVATE in (await finished(site, office.dm("ana"), "ana", recall)).results[-1]

    here = Address.parse(address(room))
    ctx = TurnContext(site.runtime, site.runtime.project.seeds["shop"], here, place_of(here), OPERATOR)
    await summarise(ctx, Span(before=99, but_for=0), tokens=10_000)
    to_summarise = site.model.requests[-1].last_user
    assert 'call: "remember' in to_summarise and PRIVATE not in to_summarise and "ran for ana" not in to_summarise
