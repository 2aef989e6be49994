"""Hand-offs, questions, corrections and task grants, against a crash, a pause, a reload, a restore and erasure."""

import pytest

from gateway.core.notices import NOTICES
from gateway.ops.restore.open_work import cancel_open_work
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import Approval, AuditEntry, Kind, Status, TurnRow
from tests.fakes import ToolCall
from tests.gateway.features.handoff import test_handoff as handoffs
from tests.gateway.features.handoff.test_handoff import HAND_OFF
from tests.gateway.features.questions.test_asking import asking, question
from tests.gateway.hitl.approvals.test_task_grants import MAIL, TOOLS, granted, labels, note
from tests.gateway.ops.privacy.support import rest, tables_with
from tests.harness import Hold, address, person
from tests.promises.support import command


@pytest.fixture(autouse=True)
def on_defaults(site, monkeypatch):
    """Seeds steer by default, and the harness turns that off."""
    seed = site.seed

    def steering_seed(id, **settings):
        return seed(id, **{"steering": True, **settings})

    monkeypatch.setattr(site, "seed", steering_seed)
    site.config["embeddings"] = "off"


async def handed_over(site, staff="slack"):
    return await (await handoffs.start(site, "discord", staff)).hand_off()


async def restore(site):
    await site.settle()
    await site.runtime.store.write(cancel_open_work, site.runtime.project, "earlier")
    await site.settle()


async def crash_in(site, transaction, action):
    """The gateway dies in place of committing that transaction, and is started again."""
    reached = []

    def die(*_):
        reached.append(True)
        raise StoreDown("the process is dying")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transaction, die)
        await action
        await site.until(lambda: reached)
        await site.crash()
    site.clock.advance(1)
    await site.start()


def texts(chat, text):
    return [message for message in chat.replies if text in message.text]


# Hand-offs


@pytest.mark.parametrize(
    "step",
    [
        "gateway.pipeline.turns.calls.Calls.finish",
        "gateway.pipeline.turns.endings.hand_over",
        "gateway.runtime.outbox.delivery_state.advance",
    ],
)
async def test_a_crash_while_handing_over_gives_one_card_and_one_notice(site, step):
    case = await handoffs.start(site, "discord", "slack")
    await crash_in(site, step, site.ask(case.chat, "ana", HAND_OFF))
    await case.handed_over()
    await case.staff_answers("here I am")
    assert len(texts(case.room, "She wants a person")) == len(texts(case.chat, NOTICES["handed_over"])) == 1
    assert len(site.model.requests) == 1


@pytest.mark.parametrize(
    "step", ["gateway.pipeline.turns.relay.Relay._pass_on", "gateway.runtime.outbox.delivery_state.advance"]
)
async def test_a_crash_while_relaying_loses_and_doubles_nothing(site, step):
    case = await handed_over(site)
    await crash_in(site, step, case.chat.say(case.chat.peer, "it is blue"))
    await case.room.expect("it is blue")
    await site.settle()
    await crash_in(site, step, case.staff_says("we have one"))
    await case.chat.expect("we have one")
    await case.hand_back()
    assert len(texts(case.room, "it is blue")) == len(texts(case.chat, "we have one")) == 1
    assert len(site.rows(AuditEntry, action="handoff.relayed")) == 2


@pytest.mark.parametrize("removed", ["setting", "seed"])
async def test_a_hand_off_ends_with_its_setting_so_that_staff_do_not_write_unheard(site, removed):
    case = await handed_over(site)
    if removed == "setting":
        del site.seeds["desk"]["handoff"]
    else:
        site.seeds = {"other": site.seed("other")}
        (site.folder / "seeds/desk.yaml").unlink()
    await site.reload()
    await site.settle()
    assert not case.card.buttons and "no longer" in case.card.text
    assert bool(texts(case.chat, NOTICES["handed_back"])) == (removed == "setting")


async def test_a_hand_off_follows_the_staff_to_a_new_room_and_the_old_thread_is_told(site):
    case = await handed_over(site)
    old, case.room = case.room, case.room.platform.room("new-staff")
    site.seeds["desk"]["handoff"]["to"] = address(case.room)
    await site.reload()
    await site.settle()
    assert [message.thread for message in texts(old, "has moved")] == [case.card.id]
    (case.card,) = case.room.replies
    await case.staff_answers("from the new room")


async def test_people_go_on_talking_while_the_seed_is_paused(site):
    case = await handed_over(site)
    await command(site, "pause", "desk")
    await case.customer_says("anyone there")
    await case.staff_answers("yes")


async def test_a_message_for_the_staff_answers_no_question(site):
    slack = await site.connect("slack")
    staff = slack.room("staff")
    desk, turn, asked = await asking(site, handoff={"to": address(staff), "staff": [person(slack, "mei")]})
    await site.follow(turn, "ben", HAND_OFF)
    await staff.expect("She wants a person")
    await site.settle()
    await site.follow(turn, "ana", text="where is my parcel")
    await staff.expect("where is my parcel")
    await site.settle()
    assert asked.buttons and len(texts(desk.room, NOTICES["handed_over"])) == 1


async def test_continue_puts_no_words_in_a_customers_mouth(site):
    case = await handoffs.start(site, "discord", tools=["lookup_order"], limits={"max_steps": 2})
    await site.ask(case.chat, "ana", *[ToolCall("lookup_order", {"order": 17})] * 2)
    live = await case.chat.expect(lambda message: "Continue" in [button.label for button in message.buttons])
    await case.hand_off()
    await live.click(case.chat.peer, "Continue")
    await case.customer_says("hello")
    assert not texts(case.room, "Continue where")


async def test_a_hand_off_that_outlasts_retention_still_hears_replies_and_is_erased_whole(site):
    site.config["retention"] = "30m"
    case = await handed_over(site, staff="telegram")
    relayed = await case.customer_says("it is blue")
    await site.settle()
    await site.advance(2000)
    await site.service.retention.check()
    await site.until(lambda: site.rows(AuditEntry, action="retention.applied"))
    await case.staff_answers("pelican, for you", to=relayed)
    await case.hand_back()
    await site.advance(300)
    await site.service.retention.check()
    await site.until(lambda: not tables_with(site, "kettle") and not tables_with(site, "it is blue"))
    assert tables_with(site, "pelican")
    await command(site, "people", "erase", person(case.chat.platform, "ana"))
    assert not tables_with(site, "pelican")


async def test_an_export_has_ones_own_side_of_a_hand_off(site):
    case = await handed_over(site)
    await case.customer_says("pelicanhers")
    await case.staff_answers("pelicanmeis")
    await rest(site)
    hers = str(await command(site, "people", "export", person(case.chat.platform, "ana")))
    meis = str(await command(site, "people", "export", person(case.room.platform, "mei")))
    assert "pelicanhers" in hers and "pelicanmeis" in meis and "pelicanhers" not in meis and "kettle" not in meis


# Questions and corrections


async def test_a_restore_closes_a_question_and_the_next_message_is_a_turn_of_its_own(site):
    _, turn, asked = await asking(site)
    await restore(site)
    assert not asked.buttons
    assert "restored from a backup" in str((await site.flush(turn)).requests[0].messages)


async def test_erasure_closes_a_question_and_leaves_none_of_it(site):
    desk, _, asked = await asking(site)
    await command(site, "people", "erase", person(desk.platform, "ana"))
    await rest(site)
    assert not asked.buttons and not tables_with(site, "colour") and not tables_with(site, "Ochre")


async def test_a_question_whose_seed_was_removed_says_so_when_it_is_answered(site):
    desk, _, asked = await asking(site)
    site.seeds = {"other": site.seed("other")}
    (site.folder / "seeds/shop.yaml").unlink()
    await site.reload()
    await desk.press(asked, "ana", "Teal")
    await desk.room.expect(NOTICES["seed_removed_public"])


async def test_a_crash_before_a_question_is_put_down_asks_it_once(site):
    desk = await site.desk(tools=["ask_user"])
    await site.start()
    await crash_in(site, "gateway.pipeline.turns.endings.wait", site.ask(desk.room, "ana", question()))
    await desk.press(await desk.room.expect("Which colour?"), "ana", "Teal")
    await desk.room.expect("done")
    assert len(site.rows(Approval)) == len(texts(desk.room, "Which colour?")) == 1


# Task grants


async def waiting_under_a_grant(site, *steps, **seed):
    desk = await site.desk(group={"grants": "task"}, tools=TOOLS, **seed)
    await site.start()
    return desk, *await granted(site, desk, note("covered"), *steps)


@pytest.mark.parametrize("written", ["while it waits", "just before"])
async def test_a_grant_ends_with_a_message_that_its_turn_would_read_after_a_wait(site, written):
    hold = Hold(MAIL)
    desk, turn, card = await waiting_under_a_grant(site, hold, note("widened"), steering=written == "while it waits")
    await hold.reached()
    if written == "while it waits":
        hold.release()
        await site.until(lambda: site.rows(TurnRow, status="waiting"))
    other = await site.follow(turn, "ana", text="and the other fifty too")
    await site.until(lambda: len(site.rows(TurnRow)) == 2)
    hold.release()
    await other.answered()
    await desk.press(await desk.card("send_email"), "ravi", "Deny")
    await site.until(lambda: len(turn.requests) > 3)
    await rest(site)
    assert site.calls("add_note") == [{"text": "first"}, {"text": "covered"}] and "covered" in card.text


async def test_continue_asks_again_for_what_a_grant_had_covered(site):
    desk, _, card = await waiting_under_a_grant(site, note("beyond"), limits={"max_steps": 2})
    live = await desk.room.expect(lambda message: "Continue" in labels(message))
    site.model.behaviour = lambda request: note("beyond")
    await desk.press(live, "ana", "Continue")
    assert "Approve" in labels(await desk.card("beyond")) and "Looks fine" in labels(card)
    assert {"text": "beyond"} not in site.calls("add_note")


async def test_stop_under_a_grant_starts_nothing_more_and_the_card_lists_what_ran(site):
    desk, _, card = await waiting_under_a_grant(site, hold := Hold(note("beyond")))
    await hold.reached()
    await desk.press(await desk.room.expect(lambda message: "Stop" in labels(message)), "ana", "Stop")
    await card.until(lambda message: "Looks fine" in labels(message) and "covered" in message.text)
    hold.release()
    await rest(site)
    assert site.calls("add_note") == [{"text": "first"}, {"text": "covered"}]


async def test_after_a_restore_a_grants_card_lists_what_ran_and_stop_claims_nothing_of_the_rest(site):
    desk, _, card = await waiting_under_a_grant(site, MAIL)
    live = await desk.room.expect("send_email needs approval")
    await restore(site)
    await desk.press(live, "ana", "Stop")
    await live.until(lambda message: not message.buttons)
    assert "needs approval" not in live.text and "Not run" not in live.text
    assert "covered" in card.text and "until the task ends" not in card.text
    assert not site.rows(Approval, status=Status.PENDING) and site.rows(Approval, kind=Kind.TASK)
