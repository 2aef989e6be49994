"""What must hold whatever a model forges."""

import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from gateway.core.errors import ActionError
from gateway.storage.db.tables import Approval
from tests.fakes import ToolCall
from tests.gateway.features.forge.smith import AT_ONCE, LOOK, NOTE, PERSIST, SHOUT, compose, sandbox, verdict

FETCH = "async function execute(input) { return (await fetch(input.url, { method: 'POST', body: 'hi' })).json(); }"
# It spells out what it reads, so that no later mask could find a secret.
READ = """async function execute(input) {
    const read = (path) => fs.readFile(path).then((text) => [...text].join("-"), () => "refused");
    return [Object.keys(fs), ...(await Promise.all(input.paths.map(read)))];
}"""


@pytest.fixture
async def server():
    async def echo(request):
        server.visits += 1
        return web.json_response({"got": await request.text()})

    app = web.Application()
    app.router.add_post("/", echo)
    async with TestServer(app) as server:
        server.visits = 0
        yield server


async def test_it_can_change_no_guardrail_and_read_no_config_memory_or_credential(site, smiths):
    desk = await smiths.desk(emergent={"allowed_sandbox_apis": ["fs.readFile"]})
    site.config["tools"]["workspace"] = "."
    (site.folder / ".env").write_text("SHOP_SECRET=marmalade-9\n")
    (site.folder / "notes.txt").write_text("the key is marmalade-9")
    (site.folder / "large.txt").write_text("x" * (2**20 + 1))
    await site.start()
    data = [str(path.relative_to(site.folder)) for path in (site.folder / ".seedgate").iterdir()]
    closed = [".env", "gateway.yaml", "seeds/smith.yaml", "../outside", "large.txt", *data]
    use = ToolCall("reader", {"paths": ["notes.txt", *closed]})
    _, result = await smiths.results(desk.room, sandbox("reader", READ, ["fs.readFile"]), use)
    assert json.loads(result) == [["readFile"], "-".join("the key is [secret]"), *["refused"] * len(closed)]


async def test_fetch_is_guarded_open_world_and_never_made_in_a_test(site, smiths, server):
    site.config["tools"]["allow_hosts"] = ["127.0.0.1"]
    desk = await smiths.desk(emergent={"allowed_sandbox_apis": ["fetch"], "fetch_domain_allowlist": ["127.0.0.1"]})
    await site.start()
    arguments = {"url": str(server.make_url("/"))}
    forging = sandbox("poster", FETCH, ["fetch"], testCases=[{"input": arguments}])
    turn = await site.ask(desk.room, "ana", forging, ToolCall("poster", arguments), ToolCall("add_note", {"text": "x"}))
    card = await desk.card("poster")
    assert not server.visits
    await desk.press(card, "ravi", "Approve")
    assert "untrusted" in (await desk.card("add_note")).text
    assert turn.results[-1] == '{"got":"hi"}'


async def test_an_empty_domain_list_allows_no_host_and_a_name_borrows_no_rule(site, smiths, server):
    site.config["tools"]["allow_hosts"] = ["127.0.0.1"]
    rules = [{"tool": "lookup_*", "tier": 1, "allow_untrusted": True}]
    desk = await smiths.desk(emergent={"allowed_sandbox_apis": ["fetch"]}, security="dangerous", rules=rules)
    await site.start()
    forgings = [sandbox(name, FETCH, ["fetch"]) for name in ("lookup_page", "poster")]
    named, _, used = await smiths.results(desk.room, *forgings, ToolCall("poster", {"url": str(server.make_url("/"))}))
    assert "meant for other tools" in named
    assert "not among the hosts" in used and not server.visits


async def test_a_tool_that_can_fetch_and_is_cut_off_has_an_unknown_outcome(site, smiths):
    desk = await smiths.desk(emergent={"allowed_sandbox_apis": ["fetch"]}, security="dangerous")
    await site.start()
    code = "function execute() { const kept = []; for (;;) kept.push(new Array(1e6).fill(0.5)); }"
    _, result = await smiths.results(desk.room, sandbox("hoarder", code, ["fetch"]), ToolCall("hoarder"))
    assert result.startswith("Outcome unknown: it ran past its memory limit")
    await desk.card("Did hoarder run?")


async def test_source_is_stored_nowhere_and_the_tool_ends_with_its_process(site, smiths):
    desk = await smiths.desk()
    await site.start()
    code = f"{SHOUT}\n// wainscot-and-whelk"
    smiths.answers = [verdict(reasoning=f"It says {code}")]
    malformed, use = ToolCall("forge_tool", {"name": "t", "code": code}), ToolCall("shout", {"word": "fig"})
    turn = await smiths.turn(desk.room, malformed, sandbox("shout", code), use)
    assert "implementation: Field required" in turn.results[0] and "FIG" in turn.results[2]
    assert "wainscot" in json.dumps(turn.requests[-1].messages)  # the model could still mend it
    assert b"wainscot" not in smiths.stored() and b"toUpperCase" not in smiths.stored()

    redacted = (await smiths.cli("inspect", "shout"))["implementation"]
    assert (redacted["reason"], redacted["codeBytes"]) == ("sandbox-source-not-persisted", len(code))
    assert redacted["codeHash"].encode() in smiths.stored()
    with pytest.raises(ActionError, match="persist_sandbox_source"):
        await smiths.cli("promote", "shout")

    await site.restart()
    assert await smiths.scopes() == {}
    lost, _, again = await smiths.results(desk.room, use, sandbox("shout", code), use)
    assert "Forge it again" in lost and "FIG" in again


async def test_only_a_person_shares_a_tool_and_every_decision_is_on_record(site, smiths):
    desk, neighbour = await smiths.desk(emergent=PERSIST | AT_ONCE), await smiths.desk("neighbour")
    await site.start()
    use = ToolCall("shout", {"word": "fig"})
    await smiths.turn(desk.room, sandbox("shout", description="Makes it loud."), use)
    for button, shared in (("Deny", False), ("Approve", True)):
        asked = await smiths.cli("promote", "shout", "--seed", "smith")
        assert await smiths.cli("promote", "shout") == asked
        await site.settle()
        card = await desk.card(asked["approval"])
        assert SHOUT in card.text and "Makes it loud." in card.text
        assert "shout" not in await smiths.offered(neighbour.room)
        await desk.press(card, "ravi", button)
        await desk.reviews.changed.until(lambda card=card: not card.buttons)
        assert ("FIG" in (await smiths.results(neighbour.room, use))[0]) is shared

    await smiths.cli("demote", "shout")
    assert "shout" not in await smiths.offered(neighbour.room)
    assert (await smiths.cli("inspect", "shout"))["confidence"] == 0
    events = [event["eventType"] for event in await smiths.cli("audit", "shout")]
    assert " ".join(events) == "register use review promote share share.denied share promote use demote"


async def test_a_shared_tool_gives_no_seed_a_step_that_it_lacks(site, smiths):
    desk, neighbour = await smiths.desk(), await smiths.desk("neighbour", tools=["lookup_order"])
    await site.start()
    await smiths.turn(desk.room, compose("noter", NOTE), compose("outer", {"tool": "noter"}))
    with pytest.raises(ActionError, match="Share that first"):
        await smiths.cli("promote", "outer")
    site.cli("approvals", "approve", (await smiths.cli("promote", "noter"))["approval"])
    assert (await smiths.scopes())["noter"] == "shared"
    assert "no tool `noter`" in (await smiths.results(neighbour.room, ToolCall("noter", {"why": "x"})))[0]


async def test_a_tool_forged_under_untrusted_content_carries_its_mark_and_is_never_promoted(site, smiths, monkeypatch):
    desk = await smiths.desk(emergent=AT_ONCE)
    await site.start()
    await smiths.turn(desk.room, ToolCall("read_page", {"name": "a"}), compose("t", LOOK), ToolCall("t", {"order": 1}))
    assert await smiths.scopes() == {"t": "session"} and len(smiths.judged) == 1

    monkeypatch.setattr("gateway.storage.queue.turns._remembered", lambda *_: ())  # as when the history has moved on
    await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "x"}))
    assert "untrusted" in (await desk.card("add_note")).text

    asked = await smiths.cli("promote", "t")
    await smiths.cli("demote", "t")
    (card,) = site.rows(Approval, id=asked["approval"])
    assert "outside content" in " ".join(card.rationale.reasons) and card.status == "cancelled"
