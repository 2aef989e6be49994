"""`Gateway`: durable turns, approvals from the program and from elsewhere, and life beside a running gateway."""

import asyncio
import json

import pytest

from gateway.core.addresses import PROGRAM
from gateway.pipeline.engine import Scope
from gateway.storage.db.tables import Delivery, OutboundMessage
from seedgate import ActionError, ConfigError, Decision, Gateway, tool, verify_output
from tests.fakes import Model
from tests.gateway.app.sdk.support import NoPineapple, Scripted, call, gateway_of
from tests.harness.site import person

REFUND = call("refund", order=17, amount=20)
PAIR = {
    "people": {name: f"python:user:{name}" for name in ("ana", "ravi", "rosa")},
    "reviewers": {"finance": {"channels": "web:inbox", "approvers": ["ravi", "rosa"], "quorum": 2}},
}
SINGLE = PAIR | {"reviewers": {"finance": {"channels": "web:inbox", "approvers": ["ravi", "rosa"]}}}


def shop_gateway(model, shop, settings=None, **options):
    return gateway_of(model, settings, {"tools": ["refund"]}, tools=shop.tools, **options)


def test_mappings_have_the_faults_of_files_all_at_once():
    seeds = {"desk": {"instructions": "Help.", "tols": [], "model": "${NO_SUCH_MODEL}"}, "a b": {}}
    with pytest.raises(ConfigError) as raised:
        Gateway({"timezone": "Berlin"}, seeds)
    for words in (
        "settings: timezone:",
        "seeds[desk]: tols: unknown key",
        "NO_SUCH_MODEL is not set",
        "`a b` cannot be",
    ):
        assert words in str(raised.value)


async def test_a_session_is_one_users_and_its_answers_are_signed(monkeypatch):
    monkeypatch.setenv("WUNDERLAND_SIGNING_SECRET", "a secret to verify with")
    async with gateway_of(model := Scripted()) as gw:
        for text, user, session in [("one", "ana", "s/1"), ("two", "ben", "s/1"), ("three", "ana", None)]:
            await gw.process("desk", text, user=user, session=session)
        stream = gw.process("desk", "four", user="ana", session="s/1", stream=True)
        assert "".join([piece async for piece in stream]) == "done"
        assert not await gw._runtime.store.read(lambda tx: tx.find(OutboundMessage, status=Delivery.DUE))
        with pytest.raises(ConfigError, match="Did you mean `desk`"):
            gw.process("dsk", "Hello.")
    assert [each["content"] for each in model.requests[-1] if each["role"] == "user"] == ["one", "four"]
    assert verify_output((await stream).signed, "a secret to verify with")
    with pytest.raises(ConfigError, match="async with"):
        gw.process("desk", "Hello.")


async def test_a_waiting_call_survives_the_program_and_runs_once_it_is_approved(shop):
    async with shop_gateway(Scripted(REFUND), shop, SINGLE) as gw:
        waiting = await gw.process("desk", "Refund.", user="ana", session="s1")
    assert (waiting.status, waiting.approvals[0].requester) == ("waiting", "ana")
    async with shop_gateway(Scripted("Refunded."), shop, SINGLE) as gw:
        (request,) = await gw.approvals()
        with pytest.raises(ActionError, match="not among the approvers"):
            await gw.approve(request, by="ana")
        answer = await gw.approve(request.id, by="rosa")
        assert (answer.id, answer.text, answer.tool_calls[0].ok) == (waiting.id, "Refunded.", True)
        with pytest.raises(ActionError, match="already decided"):
            await gw.deny(request)
        assert (await gw.result(waiting.id)).signed == answer.signed
    assert shop.ran == [("refund", 17, 20)]


async def test_a_programs_user_allows_their_own_task():
    saved = []
    save = tool(name="save")(lambda text: saved.append(text))
    settings = {"reviewers": {"asker": {"channels": "here", "approvers": "requester", "grants": "task"}}}
    model = Scripted(call("save", text="a"), call("save", text="b"), "Saved.")
    async with gateway_of(model, settings, {"tools": ["save"]}, tools=[save]) as gw:
        (request,) = (await gw.process("desk", "Save both.", user="ana")).approvals
        answer = await gw.decide(request, Decision(True, for_task=True), by="python:user:ana")
        assert (request.task_tools, answer.text, saved) == (("save",), "Saved.", ["a", "b"])


async def test_a_program_is_one_voter_whoever_it_votes_as(shop):
    async with shop_gateway(Scripted(REFUND), shop, PAIR) as gw:
        (request,) = (await gw.process("desk", "Refund.", user="ana")).approvals
        assert (await gw.approve(request, by="ravi")).status == "waiting"
        for name in ("rosa", None):
            with pytest.raises(ActionError, match="operator has one vote"):
                await gw.approve(request, by=name)
    assert not shop.ran


async def test_a_turn_does_not_go_on_in_a_process_that_lacks_its_programs_guardrail(shop):
    async with shop_gateway(Scripted(REFUND, REFUND), shop, guardrails=[NoPineapple()]) as gw:
        first, second = [(await gw.process("desk", "Refund.")).approvals[0] for _ in range(2)]
    async with shop_gateway(model := Scripted("Try pineapple."), shop) as gw:
        with pytest.raises(ActionError, match="guardrail `no_pineapple`"):
            await gw.approve(first)
    assert not shop.ran and not model.requests
    async with shop_gateway(model, shop, guardrails=[NoPineapple()]) as gw:
        assert (await gw.approve(second)).finish_reason == "blocked" and shop.ran


async def test_a_turn_begun_with_a_model_function_is_not_sent_to_a_provider(shop):
    async with shop_gateway(Scripted(REFUND), shop) as gw:
        (request,) = (await gw.process("desk", "Refund.")).approvals
    async with Model() as provider, shop_gateway(None, shop, {"model": provider.settings}) as gw:
        with pytest.raises(ActionError, match="model function"):
            await gw.approve(request)
        assert not shop.ran and not provider.requests


async def test_a_vote_on_what_was_edited_since_is_refused(shop):
    async with shop_gateway(model := Scripted(REFUND), shop, PAIR) as gw:
        (seen,) = (await gw.process("desk", "Refund.", user="ana")).approvals
        edited = await gw.decide(seen, Decision(True, arguments={"amount": 5}), by="ravi")
        assert edited.approvals[0].arguments == {"order": 17, "amount": 5}
        with pytest.raises(ActionError, match="edited"):
            await gw.approve(seen, by="rosa")
        await gw.deny(edited.approvals[0], by="rosa", reason="Not today.")
    assert not shop.ran and "Not today." in model.results[0]


async def test_hitl_is_one_vote_and_no_quorum(shop):
    async with shop_gateway(Scripted(REFUND), shop, PAIR, hitl=lambda _: True) as gw:
        waiting = await gw.process("desk", "Refund.", user="ana", output=list[int])
        assert waiting.status == "waiting" and not shop.ran
        with pytest.raises(ActionError, match="operator has one vote"):
            await gw.approve(waiting.approvals[0], by="ravi")


async def test_a_resumed_turn_keeps_the_shape_of_its_output(shop):
    async with shop_gateway(Scripted(REFUND, "[17]"), shop, SINGLE) as gw:
        waiting = await gw.process("desk", "Refund.", user="ana", output=list[int])
        assert (await gw.approve(waiting.approvals[0], by="ravi")).output == [17]


async def test_a_cancelled_call_stops_its_turn_and_the_session_goes_on():
    asked = asyncio.Event()

    async def hang():
        asked.set()
        await asyncio.Event().wait()

    async with gateway_of(Scripted(hang, "Still here.")) as gw:
        turn = asyncio.create_task(gw.process("desk", "Hello.", session="s1"))
        await asked.wait()
        turn.cancel()
        await asyncio.wait([turn])
        assert (await gw.process("desk", "Hello?", session="s1")).text == "Still here."


async def test_a_programs_memory_reader_serves_memory_read():
    def read(query, context):
        return [f"{context.requester} asked about {query}", {"text": "From the web.", "untrusted": True}]

    model = Scripted(call("memory_read", query="rye"))
    async with gateway_of(model, PAIR, {"memory": True}, memory_reader=read) as gw:
        assert (await gw.process("desk", "Hello.", user="ana")).untrusted
    assert json.loads(model.results[0])["items"][0]["text"] == "ana asked about rye"


async def test_beside_a_running_gateway_reviewers_get_the_card_and_the_program_runs_the_turn(site, monkeypatch):
    monkeypatch.setattr("gateway.app.sdk.gateway.Clock", lambda: site.clock)
    desk = await site.desk("discord", tools=["refund"])
    site.config["people"] = {"ana": person(desk.platform, "ana")}
    await site.start()
    async with Gateway.from_file(site.folder / "gateway.yaml", model=Scripted(REFUND, "By the program.")) as gw:
        waiting = await gw.process("shop", "Refund.", user="ana", session="s1")
        await site.service.poll()
        await desk.press(await desk.card(), "ravi", "Approve")
        assert (await gw.result(waiting.id)).text == "By the program."
    assert site.calls("refund") == [{"order": 17, "amount": 20}] and not site.model.requests


@pytest.mark.parametrize("platform", ["slack", "discord"])
@pytest.mark.parametrize("since", ["kept", "lost", "unknown"])
async def test_a_program_counts_a_vote_by_role_only_if_the_platform_confirms_it(site, monkeypatch, platform, since):
    async def roles(adapter, user, among):
        if since == "unknown":
            raise TimeoutError
        return frozenset()

    monkeypatch.setattr("gateway.app.sdk.gateway.Clock", lambda: site.clock)
    desk = await site.desk(platform, tools=["refund"])
    desk.platform.user("cfo", roles=["finance"])
    desk.group["approvers"] = f"{platform}:role:{desk.platform.role('finance')}"
    site.config["people"] = {"ana": person(desk.platform, "ana")}
    await site.start()
    async with Gateway.from_file(site.folder / "gateway.yaml", model=Scripted(REFUND, "By the program.")) as gw:
        waiting = await gw.process("shop", "Refund.", user="ana", session="s1")
        await site.service.poll()
        await desk.press(card := await desk.card(), "cfo", "Approve")
        await card.until(lambda message: not message.buttons)
        if since != "kept":
            monkeypatch.setattr(type(site.runtime.adapters[platform]), "roles", roles)
        assert (await gw.result(waiting.id)).status == ("answered" if since == "kept" else "waiting")
    assert len(site.calls("refund")) == (since == "kept")


async def test_a_program_takes_back_its_waiting_turns_and_leaves_those_of_another(shop):
    async with shop_gateway(Scripted(REFUND), shop) as gw:
        (request,) = (await gw.process("desk", "Refund.")).approvals
    async with Gateway({}, {"other": {"instructions": "Help."}}, model=Scripted()) as other:
        runtime = other._runtime
        assert await runtime.store.read(Scope(PROGRAM).orphans, runtime.project) == []
        assert await runtime.store.read(Scope(PROGRAM).orphans, gw._setup.project) == [request.id]


@pytest.mark.parametrize(("serve", "serves"), [(None, True), (False, False)])
async def test_settings_with_http_are_served_unless_the_program_says_not(serve, serves):
    async with gateway_of(Scripted(), {"http": {"port": 0}}, {"learning": "frozen"}, serve=serve) as gw:
        assert bool(gw.console_link) == serves and gw.learning("desk").mode == "frozen"
