"""What is posted is what the reviewers saw."""

from dataclasses import replace

import pytest

from gateway.core.people import OPERATOR
from gateway.features.proactive.runs.lifecycle import said, start_run
from gateway.features.proactive.runs.trigger import RunTrigger
from gateway.hitl.approvals import records
from gateway.pipeline.turns.triggers import TRIGGERS
from gateway.storage.db.documents import CallRequest, ProactiveRun, Rationale
from gateway.storage.db.tables import Kind
from tests.fakes import ToolCall
from tests.gateway.features.proactive.schedules.support import add_job, ends, entries, posts, start, tick
from tests.harness import address

READ = ToolCall("read_page", {"name": "news"})


@pytest.fixture
async def desk(site):
    return await site.desk("discord", tools=["read_page"])


async def drafted(site, desk, **settings):
    job = add_job(desk, site, **{"approve": True, **settings})
    await start(site)
    await job.run("First draft")
    return job, await desk.card("First draft")


async def test_one_card_covers_all_destinations_and_survives_a_restart(site, desk):
    other = desk.platform.room("other")
    job, card = await drafted(site, desk, to=[address(desk.room), address(other)])
    assert [button.label for button in card.buttons] == ["Approve", "Deny", "Send back", "Edit"]
    assert f"{desk.room.name} on " in card.text and f"{other.name} on " in card.text
    await site.restart()
    await desk.press(card, "ravi", "Approve")
    await ends(card, "Approved by ravi", "Posted")
    await site.settle()
    assert posts(desk.room) == posts(other) == ["First draft"] and len(job.script.requests) == 1


async def test_auto_asks_only_after_untrusted_content_and_a_denied_draft_is_not_posted(site, desk):
    job = add_job(desk, site, approve="auto")
    await start(site)
    await job.run("Our own")
    await job.run(READ, "From outside")
    await desk.press(card := await desk.card("read untrusted content"), "ravi", "Deny")
    await ends(card, "Denied")
    await site.settle()
    assert posts(desk.room) == ["Our own"] and job.listed["last"] == "declined"


async def test_a_draft_that_expires_is_not_posted_and_the_run_that_it_held_back_starts(site, desk):
    job = add_job(desk, site, every="24h", approve=True)
    await start(site)
    await tick(site, 86400 + 5)
    card = await desk.card()
    await tick(site, 86400 - 5)
    assert len(job.script.requests) == 1
    await tick(site, 5)
    await ends(card, "Expired")
    await tick(site)
    assert len(job.script.requests) == 2 and not desk.room.replies


async def test_an_edit_needs_approval_and_passes_the_guardrails(site, desk):
    desk.seed["security"] = {"guardrails": ["redaction"]}
    _, card = await drafted(site, desk)
    await desk.type_in(card, "ravi", "Edit", "Pay to 5555 5555 5555 4444")
    await card.until(lambda message: "Pay to" in message.text)
    await desk.press(card, "ravi", "Approve")
    await card.until(lambda message: "safety check changed" in message.text and message.buttons)
    assert not desk.room.replies
    await desk.press(card, "ravi", "Approve")
    post = await desk.room.expect("Pay to")
    assert "4444" not in post.text
    turn = await site.ask(desk.room, "ana")
    await turn.answered()
    assert "Pay to" in turn.requests[0].transcript and "First draft" not in turn.requests[0].transcript


async def test_send_back_gets_a_new_draft_with_steps_of_its_own(site, desk):
    desk.seed["limits"] = {"max_steps": 1}
    job, card = await drafted(site, desk)
    job.script.steps = ("Second draft",)
    await desk.type_in(card, "ravi", "Send back", "Mention the quinces")
    await desk.press(await desk.card("Second draft"), "rosa", "Approve")
    await desk.room.expect("Second draft")
    await ends(card, "Sent back by ravi")
    assert "Mention the quinces" in job.script.requests[-1].last_user and len(desk.room.replies) == 1


async def test_a_voter_who_was_removed_before_the_post_no_longer_counts(site, desk):
    await drafted(site, desk)
    (draft,) = site.cli("approvals", "list")
    await site.stop()
    site.cli("approvals", "approve", draft["id"], "--as", desk.group["approvers"][0])
    del desk.group["approvers"][0]
    await start(site)
    assert not desk.room.replies and site.cli("approvals", "show", draft["id"])["status"] == "pending"


async def test_the_draft_of_a_schedule_that_was_removed_is_not_posted(site, desk):
    _, card = await drafted(site, desk)
    del desk.seed["schedules"]
    await site.reload()
    await tick(site)
    await desk.press(card, "ravi", "Approve")
    await ends(card, "Not posted", "has been removed")
    assert not desk.room.replies


async def test_a_trigger_can_discard_force_review_and_add_a_manifest(site, desk, monkeypatch):
    heard = []

    class Wary(RunTrigger):
        async def apply(self, ctx, run, agent):
            async def source(turn, prompt):
                return replace(prompt, tools=())

            return agent.with_source(source)

        def objection(self, tx, project, draft):
            return "Too dull." if "dull" in draft.text else None

        def review(self, tx, project, draft):
            return "It is new here."

        def manifest(self, ctx, draft, signed):
            return {"about": draft.run.notes["about"]}

        def posted(self, tx, project, draft, manifest):
            heard.append((draft.text, manifest))

    monkeypatch.setitem(TRIGGERS, "whim", Wary())
    await start(site)
    run = ProactiveRun(kind="whim", name="idea", to=(address(desk.room),), approve=False, notes={"about": "fruit"})
    for text in ("A dull one", "Quinces"):
        items = [said(site.director.script(text).tag)]
        await site.runtime.store.write(start_run, site.runtime.project, "shop", run, "An idea", items)
        await site.settle()
    await desk.press(await desk.card("It is new here."), "ravi", "Approve")
    await desk.room.expect("Quinces")
    assert heard == [("Quinces", {"about": "fruit"})] and not site.model.requests[0].tools
    assert [each["ending"] for each in entries(site, "run.ended")] == ["discarded", "posted"]


async def test_a_card_for_sharing_a_tool_shows_all_of_it_and_expires(site, desk):
    await start(site)
    about = {"tool": "double", "arguments": {"source": "return 2 * n"}, "rationale": Rationale()}
    request = CallRequest(requester=OPERATOR, address="web:shop")
    await site.runtime.store.write(
        records.open_approval, site.runtime.project, Kind.SHARE, "double", "shop", request, "shop", about
    )
    card = await desk.card("return 2 * n")
    assert "share double" in card.text and [button.label for button in card.buttons] == ["Approve", "Deny"]
    await tick(site, 86400)
    await ends(card, "Nothing was shared")
