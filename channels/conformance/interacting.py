"""Cases about buttons, prompts and commands."""

import pytest

from channels.conformance.account import Account, RecordingHost
from channels.conformance.driver import Driver
from channels.content import Button, Card
from channels.events import Click, Command, Notice, Prompt, Submission

LABELS = ("Approve", "Deny", "Send back", "Edit", "Allow for 1 hour", "Flag")
BUTTONS = tuple(Button(label=label, value=f"{label}:".ljust(64, "7")) for label in LABELS)
CARD = Card(title="Refund", tone="waiting", status="Waiting", buttons=BUTTONS)


class Interacting:
    async def test_buttons_come_last_on_a_long_card(self, driver: Driver, account: Account) -> None:
        await account.post(driver.room, CARD.model_copy(update={"summary": "a long line\n" * 1500}))
        *first, last = driver.shown(driver.room)
        assert last.buttons == LABELS
        assert not any(message.buttons for message in first)

    async def test_an_edit_without_buttons_removes_them(self, driver: Driver, account: Account) -> None:
        (card,) = await account.post(driver.room, CARD)
        await account.revise(driver.room, card, Card(title="Refund", tone="good", status="Approved"))
        (shown,) = driver.shown(driver.room)
        assert "Approved" in shown.text
        assert not shown.buttons

    async def test_a_click_is_answered_with_a_notice(
        self, driver: Driver, account: Account, host: RecordingHost
    ) -> None:
        host.response = Notice("You are **not** an approver.")
        (card,) = await account.post(driver.room, CARD)
        before = driver.shown(driver.room)
        await driver.click(card, "Deny")
        click = await host.next(Click)
        assert (click.value, click.author.id) == (BUTTONS[1].value, driver.user)
        assert (click.place.channel, click.place.peer) == (driver.room.channel, None)
        assert await driver.notice() == "You are not an approver."
        assert driver.shown(driver.room) == before

    async def test_buttons_outlive_a_restart(self, driver: Driver, account: Account, host: RecordingHost) -> None:
        (card,) = await account.post(driver.direct, CARD)
        await account.restart()
        await driver.click(card, "Approve")
        await driver.click(card, "Approve")
        first, second = await host.next(Click), await host.next(Click)
        assert (first.value, first.place) == (second.value, second.place) == (BUTTONS[0].value, driver.direct)
        assert first.id != second.id

    @pytest.mark.parametrize("restart", [False, True], ids=["at once", "after a restart"])
    async def test_a_prompt_comes_back_as_a_submission(
        self, driver: Driver, account: Account, host: RecordingHost, restart: bool
    ) -> None:
        host.response = Prompt(title="Send back", label="What should change?", value="note:42", initial="Please")
        (card,) = await account.post(driver.room, CARD)
        await driver.click(card, "Send back")
        click = await host.next(Click)
        await driver.prompted()
        host.response = Notice("Sent back.")
        if restart:
            await account.restart()
        await driver.submit("Make it < 50 & say why")
        answer = await host.next(Submission)
        assert (answer.value, answer.text) == ("note:42", "Make it < 50 & say why")
        assert (answer.place, answer.author.id) == (click.place, driver.user)
        assert await driver.notice() == "Sent back."

    @pytest.mark.parametrize("where", ["room", "direct"])
    async def test_a_command_is_answered(self, driver: Driver, host: RecordingHost, where: str) -> None:
        host.response = Notice("Here is `help`.")
        place = getattr(driver, where)
        await driver.command(place, "help", "me please")
        command = await host.next(Command)
        assert (command.name, command.text) == ("help", "me please")
        assert (command.place, command.author.id) == (place, driver.user)
        assert await driver.notice() == "Here is help."
