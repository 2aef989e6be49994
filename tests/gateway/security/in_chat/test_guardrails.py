"""The auditor, the packs and a user's own guardrails, from a seed's file to the chat."""

import json

import pytest

from gateway.storage.db.tables import OutboundMessage, TurnRow
from tests.fakes import ToolCall
from tests.gateway.security.in_chat.support import Stream, ever_sent, findings, tick_until, with_judge
from tests.harness import PLATFORMS

PASS = {"passed": True, "severity": "none"}
FAIL = {"passed": False, "severity": "high", "flags": [{"type": "data_leak"}], "explanation": "It says Falcon."}
CARD = "5555 5555 5555 4444"

OWN = """
from seedgate import Guardrail, GuardrailResult


class Embargo(Guardrail):
    name, fail_closed = "embargo", True

    async def check_output(self, text, context):
        if "crash" in text:
            raise ValueError(text)
        if "Falcon" in text and context.seed == "shop":
            return GuardrailResult("block", "It is unannounced.", "EMBARGO")


class Watcher(Guardrail):
    name, flags_only, checks_chunks, max_chunk_checks = "watcher", True, True, 2
    seen = []

    async def check_output(self, text, context):
        self.seen.append(text.split())
        return GuardrailResult("block", "It would stop this, if it could.")


embargo, watcher = Embargo(), Watcher()
"""


@pytest.fixture
def own_module(site):
    (site.folder / "checks.py").write_text(OWN)
    site.config["tools"]["modules"].append("checks.py")


@pytest.mark.parametrize(
    ("platform", "verdict"),
    [*((name, FAIL) for name in PLATFORMS), ("discord", "Looks fine to me!"), ("discord", {"passed": "true"})],
)
async def test_what_the_auditor_blocks_is_never_shown_or_kept(site, clerk, platform, verdict):
    desk = await clerk(platform, security="strict", models=with_judge(site, verdict), stream=True)
    turn = await site.ask(desk.room, "ana", "The code name is Falcon.")
    await desk.room.expect("held it back")
    assert not turn.requests[0].stream

    with_judge(site, PASS)
    later = await site.flush(turn)
    assert "held it back" in later.requests[0].transcript
    kept = [later.requests[0].raw, site.rows(TurnRow), site.rows(OutboundMessage), site.cli("audit", "list")]
    assert "Falcon" not in ever_sent(desk.platform) + repr(kept)
    assert findings(site) == [("screen.output", "security_pipeline", "block")]


async def test_an_auditor_that_is_down_blocks(site, clerk):
    desk = await clerk(security={"auditor": True}, models=with_judge(site, PASS))
    await site.ask(desk.room, "ana", lambda request: site.model.fail(1, 400) or "The code name is Falcon.")
    await desk.room.expect("held it back")
    assert "Falcon" not in ever_sent(desk.platform)


async def test_a_mild_objection_is_shown_and_signed_as_flagged(site, clerk):
    desk = await clerk(security="strict", models=with_judge(site, {"passed": False, "severity": "low"}))
    await (await site.ask(desk.room, "ana")).answered()
    (answer,) = site.cli("audit", "list", "--action=answer")
    audit = json.loads(answer["text"])["intentChain"][-2]
    assert (audit["modelUsed"], audit["securityFlags"]) == ("openai/judge", ["FLAGGED_BY_AUDITOR"])


@pytest.mark.usefixtures("own_module")
async def test_a_users_guardrail_blocks_and_fails_closed(site, clerk):
    desk = await clerk(security={"guardrails": ["embargo"]})
    for reply in ("Falcon ships in May.", "This will crash it."):
        await site.ask(desk.room, "ana", reply)
        await desk.room.expect("held it back")
    await (await site.ask(desk.room, "ana")).answered()
    codes = [entry["details"]["code"] for entry in site.cli("audit", "list", "--action=screen")]
    assert codes == ["EMBARGO", "GUARDRAIL_ERROR"]


@pytest.mark.usefixtures("own_module")
async def test_one_that_only_flags_sees_drafts_up_to_its_cap_and_stops_nothing(site, clerk):
    desk = await clerk(security={"guardrails": ["watcher"]})
    stream = Stream(site, "one", "two", "three")
    await site.ask(desk.room, "ana", stream.text)
    for word in ("one", "two", "three"):
        await tick_until(site, lambda word=word: any(word in reply.text for reply in desk.room.replies))
        stream.go_on()
    await tick_until(site, lambda: "The end" in desk.room.replies[0].text)
    assert site.runtime.project.code.guardrails["watcher"].seen == [["one"], ["one", "and", "two"], stream.text.split()]
    assert findings(site) == [("screen.draft", "watcher", "flag"), ("screen.output", "watcher", "flag")]


async def test_redaction_keeps_data_from_the_model_the_chat_and_later_turns(site, clerk):
    desk = await clerk(security={"guardrails": [{"name": "redaction", "kinds": ["card", "email"]}]})
    turn = await site.ask(desk.room, "ana", "Write to kim@example.org.", text=f"My card is {CARD}.")
    await desk.room.expect("Write to [redacted")
    await (await site.ask(desk.room, "ana", reply_to=turn.message)).answered()
    everything = ever_sent(desk.platform) + repr([request.raw for request in site.model.requests])
    assert CARD not in everything and "kim@" not in everything
    assert site.model.requests[-1].transcript.count("My card is [redacted") == 2


async def test_code_safety_blocks_unless_the_seed_ignores_that_rule(site, clerk):
    desk = await clerk(security={"guardrails": ["code_safety"]})
    await site.ask(desk.room, "ana", "Run `rm -rf /` first.")
    await desk.room.expect("held it back")
    desk.seed["security"] = {"guardrails": [{"name": "code_safety", "ignore": ["delete_root"]}]}
    await site.reload()
    await site.ask(desk.room, "ana", "Never run `rm -rf /`.")
    await desk.room.expect("Never run")


async def test_topicality_turns_a_message_away_before_the_seeds_model(site, clerk):
    def judge(request):
        return json.dumps({"forbidden": False, "off_topic": "poem" in request.last_user})

    pack = {"name": "topicality", "allowed": ["orders"]}
    desk = await clerk(security={"guardrails": [pack]}, models=with_judge(site, judge))
    poem = await site.ask(desk.room, "ana", text="Write a poem.")
    await desk.room.expect("safety check")
    await (await site.ask(desk.room, "ana", text="Where is my parcel?")).answered()
    assert not poem.requests


async def test_grounding_sets_the_reply_against_the_turns_results(site, clerk):
    verdict = {"contradicted": ["It was lost."], "unsupported": []}
    pack = {"name": "grounding", "action": "block"}
    desk = await clerk(security={"guardrails": [pack]}, models=with_judge(site, verdict))
    await site.ask(desk.room, "ana", ToolCall("lookup_order", {"order": 17}), "It was lost.")
    await desk.room.expect("held it back")
    assert "shipped" in site.model.requests[-1].last_user
    assert findings(site) == [("screen.output", "grounding", "block")]
