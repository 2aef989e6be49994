"""Arguments that a seed binds: no model, seat, composed tool or reviewer chooses them."""

import json

import pytest

from gateway.core.secrets import Secrets
from gateway.core.tool.definition import ToolContext
from gateway.features.mcp.inspection import ask_server, name_faults, with_offers
from gateway.features.registry import load
from gateway.security.guard.validation import resolve
from gateway.storage.db.tables import Approval, Status
from tests.fakes import ToolCall
from tests.gateway.config.support import SEED, files, folder
from tests.gateway.features.forge.smith import Smiths, compose
from tests.gateway.features.mcp.support import warehouse
from tests.gateway.features.teams.test_in_chat import launch
from tests.harness import address, person

__all__ = ["files", "folder", "warehouse"]

MAILING = {"tools": ["send_email"], "bind": {"send_email": {"to": "requester"}}}
FREE = [{"tool": "send_email", "tier": 1}]
MAIL = ToolCall("send_email", {"body": "hi"})


def recipients(site):
    ana = person(site.platforms["discord"], "ana")
    return ["the requester" if call["to"] == ana else call["to"] for call in site.calls("send_email")]


async def test_the_model_neither_sees_nor_sets_it(site):
    desk = await site.desk(**MAILING, rules=FREE)
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("send_email", {"to": "ben", "TO": "ben", "body": "hi"}))
    await turn.answered()
    (offered,) = (each["function"] for each in turn.requests[0].raw["tools"] if "send_email" in str(each))
    assert list(offered["parameters"]["properties"]) == offered["parameters"]["required"] == ["body"]
    assert recipients(site) == ["the requester"]


async def test_a_call_is_refused_where_there_is_no_value(site):
    desk = await site.desk(tools=["send_email"], bind={"send_email": {"to": "tenant"}})
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("send_email", {"to": "acme", "body": "hi"}))
    await turn.answered()
    assert "have a tenant" in turn.results[0] and not site.rows(Approval) and not recipients(site)


async def test_a_tool_is_told_the_tenant_and_the_requesters_name(site):
    desk = await site.desk(tools=["lookup_order"])
    site.config["tenants"] = {"acme": {"channels": [address(desk.room)]}}
    await site.start()
    await (await site.ask(desk.room, "ana", ToolCall("lookup_order", {"order": 1}))).answered()
    assert [(each.tenant, each.requester_name) for each in site.ledger.contexts] == [("acme", "ana")]


async def test_an_edit_changes_the_other_arguments_alone(site):
    desk = await site.desk(**MAILING)
    await site.start()
    turn = await site.ask(desk.room, "ana", MAIL)
    card = await desk.card()
    for text, revision in (("to: ben", 0), ("body: hello", 1)):
        before = site.rows(Approval)[0].revision
        await desk.type_in(card, "ravi", "Edit", text)
        await site.until(lambda wanted=before + revision: site.rows(Approval)[0].revision == wanted)
        await site.settle()
    await desk.press(card, "rosa", "Approve")
    await turn.answered()
    assert site.calls("send_email") == [{"to": person(desk.platform, "ana"), "body": "hello"}]


async def test_a_request_from_before_the_binding_does_not_run_with_the_models_value(site):
    desk = await site.desk(tools=["send_email"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("send_email", {"to": "ben", "body": "hi"}))
    card = await desk.card()
    desk.seed.update(MAILING)
    await site.reload()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert site.rows(Approval)[0].status == Status.CANCELLED and not recipients(site)


async def test_outside_content_cannot_have_chosen_it(site):
    rules = [{"tool": "send_email", "tier": 1, "allow_untrusted": "body"}]
    desk = await site.desk(**MAILING | {"tools": ["send_email", "read_page"]}, rules=rules)
    await site.start()
    await (await site.ask(desk.room, "ana", ToolCall("read_page", {"name": "news"}), MAIL)).answered()
    assert recipients(site) == ["the requester"]


async def test_a_card_does_not_doubt_where_it_came_from(site):
    desk = await site.desk(**MAILING | {"tools": ["send_email", "read_page"]})
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("read_page", {"name": "news"}), MAIL)
    await desk.card()
    assert [each.argument for each in site.rows(Approval)[0].request.provenance] == ["body"]


async def test_it_holds_for_a_teams_seat(site):
    desk = await site.desk(**MAILING, rules=FREE, agencies={"launch": True})
    await site.start()
    forged = ToolCall("send_email", {"to": "ben", "body": "hi"})
    call, _ = launch(site, (forged, "a"), ("b",), tools=["send_email"], strategy="parallel")
    await (await site.ask(desk.room, "ana", call)).answered()
    assert recipients(site) == ["the requester"]


async def test_it_holds_for_a_composed_tool_and_its_test_cases(site):
    smiths = Smiths(site)
    desk = await smiths.desk(**MAILING, rules=FREE)
    await site.start()
    forge = compose("greet", {"tool": "send_email", "input": {"body": "hi"}}, testCases=[{"input": {}}])
    await smiths.turn(desk.room, forge, ToolCall("greet"))
    assert recipients(site) == ["the requester"]


async def test_it_holds_for_a_servers_tool(site, warehouse):
    site.config["tools"]["mcp"] = {"depot": warehouse.settings}
    desk = await site.desk(tools=["depot_get_stock"], bind={"depot_get_stock": {"item": "address"}})
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("depot_get_stock", {"item": "nails"}))
    await turn.answered()
    assert f"12 {address(desk.room)}" in turn.results[0] and '"item"' not in json.dumps(turn.requests[0].raw["tools"])


async def test_a_servers_tool_that_lacks_the_argument_is_reported_and_never_runs(site, warehouse):
    site.config["tools"]["mcp"] = {"depot": warehouse.settings}
    await site.desk(tools=["depot_*"], bind={"depot_order": {"itme": "requester"}, "depot_ordr": {"item": "tenant"}})
    site.write()
    project = load(site.folder / "gateway.yaml")
    offers = {"depot": await ask_server(project, "depot", Secrets())}
    project = with_offers(project, offers)
    argument, tool = name_faults(project, offers)
    assert "Did you mean `item`" in argument and "Did you mean `depot_order`" in tool
    context = ToolContext("shop", "ana", "web:shop", "call")
    assert "lacks" in await resolve(project.seeds["shop"].tools, "depot_order", '{"item": "nails"}', context)


@pytest.mark.parametrize(
    ("bind", "cause"),
    [
        ("{track: {nobody: requester}}", "no argument `nobody`"),
        ("{trak: {parcel: requester}}", "Did you mean `track`"),
        ("{track: {parcel: approver}}", "requester"),
        ("{web_fetch: {url: address}}", "built in"),
    ],
)
def test_check_refuses_what_cannot_be_bound(files, bind, cause):
    assert cause in files.fault(seed=f"{SEED}bind: {bind}\n")
