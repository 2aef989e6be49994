import pytest

from channels.choices import Menu, Pick, choose
from channels.conformance.account import RecordingHost
from channels.content import Button
from channels.events import Click, Notice, Place, Prompt, Submission, User
from channels.markdown.plain import plain


def menu_of(*labels):
    return Menu.of([Button(label=label, value=str(number)) for number, label in enumerate(labels)])


MENU = Menu.of(
    [
        Button(label="Approve", value="approve", style="primary"),
        Button(label="Deny", value="deny", style="danger"),
        Button(label="Send back", value="back", asks_text=True),
        Button(label="Allow for this task", value="task", style="primary"),
    ]
)


def test_a_card_lists_each_choice_with_its_sign():
    assert plain(MENU.document()).startswith("✅ Approve\n❌ Deny\n1️⃣ Send back\n2️⃣ Allow for this task\n\n")
    assert Menu.of([]).document() == ()


def test_any_number_of_buttons_can_be_chosen():
    menu = menu_of(*(f"Option {number}" for number in range(40)))
    assert menu.signs[9] == "🔟" and len(set(menu.signs)) == 36
    assert all(menu.by_reaction(choice.sign) == Pick(choice) for choice in menu.choices[:36])
    assert all(menu.by_reply(choice.label) == Pick(choice) for choice in menu.choices)
    assert [menu.by_reaction(""), menu.by_reaction("👍"), menu.by_reply("")] == [None] * 3


@pytest.mark.parametrize(
    ("reply", "value", "text"),
    [
        (" APPROVE. ", "approve", ""),
        ("✅\ufe0f", "approve", ""),
        ("❌ deny", "deny", ""),
        ("2", "task", ""),
        ("send  back", "back", ""),
        ("Send back: at 10:30, Please", "back", "at 10:30, Please"),
        ("Send back\na: 1\nb: 2", "back", "a: 1\nb: 2"),
    ],
)
def test_a_reply_names_a_choice(reply, value, text):
    pick = MENU.by_reply(reply)
    assert (pick.choice.value, pick.text) == (value, text)


@pytest.mark.parametrize("reply", ["Approve?", "approve: only half", "Approve if Ana agrees", "Send back smaller"])
def test_a_reply_that_only_begins_like_a_choice_is_no_vote(reply):
    assert isinstance(MENU.by_reply(reply), Notice)


def test_under_a_card_that_takes_replies_only_a_whole_choice_counts():
    menu = Menu.of([Button(label="Hand back", value="back")], takes_replies=True)
    assert menu.by_reply("Hand back the parcel at any shop") is None
    assert menu.by_reply("hand back").choice.value == "back"


@pytest.mark.parametrize("reply", ["Approved by whom?", "I would not approve", "7"])
def test_other_replies_are_ordinary_messages(reply):
    assert MENU.by_reply(reply) is None


def test_a_label_wins_over_a_number_and_twins_need_their_sign():
    assert menu_of("2", "10:30").by_reply("2").choice.value == "0"
    assert menu_of("2", "10:30").by_reply("10:30").choice.value == "1"
    assert not isinstance(menu_of("Yes", "yes").by_reply("yes"), Pick)


def test_a_message_may_lose_its_menu_but_never_get_another():
    assert MENU.allows(MENU) and MENU.allows(Menu())
    assert not MENU.allows(menu_of("Continue")) and not Menu().allows(MENU)


async def test_a_picks_text_answers_the_prompt():
    host, who = RecordingHost(), (Place("room"), User("ana", "Ana"))
    host.response = Prompt("Send back", "Why?", "note:1")
    await choose(host, "e1", *who, MENU.by_reply("Send back: less"))
    assert (await host.next(Click)).value == "back"
    assert await host.next(Submission) == Submission("e1 text", *who, "note:1", "less")
