"""Cases about what goes out. None of them listens, since another process may hold the connection."""

import re
from dataclasses import replace

import pytest

from channels.conformance.account import Account
from channels.conformance.driver import Driver, Shown
from channels.content import Asked, Card, Fact, Reply
from channels.events import Place
from channels.failures import Refused


class Sending:
    async def test_a_message_is_sent_edited_and_deleted(self, driver: Driver, account: Account) -> None:
        (sent,) = await account.post(driver.room, Reply(markdown="**first**"))
        assert list(driver.shown(driver.room)) == [Shown(sent, "first")]
        await account.revise(driver.room, sent, Reply(markdown="second"))
        assert list(driver.shown(driver.room)) == [Shown(sent, "second")]
        await account.adapter.delete(driver.room, sent)
        assert not driver.shown(driver.room)

    async def test_repeating_an_edit_or_a_deletion_is_no_error(self, driver: Driver, account: Account) -> None:
        (sent,) = await account.post(driver.room, Reply(markdown="same"))
        await account.revise(driver.room, sent, Reply(markdown="same"))
        await account.adapter.delete(driver.room, sent)
        await account.adapter.delete(driver.room, sent)
        assert not driver.shown(driver.room)

    async def test_a_direct_chat_is_opened_from_its_peer(self, driver: Driver, account: Account) -> None:
        place = replace(driver.direct, channel="")
        (sent,) = await account.post(place, Reply(markdown="for you"))
        await account.revise(place, sent, Reply(markdown="only for you"))
        assert list(driver.shown(driver.direct)) == [Shown(sent, "only for you")]

    async def test_an_unknown_room_is_refused(self, driver: Driver, account: Account) -> None:
        with pytest.raises(Refused):
            await account.post(Place(driver.room.channel + "0"), Reply(markdown="anyone?"))

    async def test_an_answer_goes_out_though_its_question_is_gone(self, driver: Driver, account: Account) -> None:
        (gone,) = await account.post(driver.room, Reply(markdown="question"))
        await account.adapter.delete(driver.room, gone)
        await account.post(driver.room, Reply(markdown="answer", asked=Asked(message=gone, user=driver.user)))
        assert [message.text for message in driver.shown(driver.room)] == ["answer"]

    async def test_a_long_reply_arrives_whole_and_in_order(self, driver: Driver, account: Account) -> None:
        prose = " ".join(f"w{number}" for number in range(800))
        code = [f"if w{number} < 1 && ok: say('🌱')" for number in range(800, 980)]
        reply = Reply(markdown="\n".join([prose, "", "```python", *code, "```", "", "w980"]))
        assert account.adapter.render(reply) == account.adapter.render(reply)
        await account.post(driver.room, reply)
        text = "\n".join(message.text for message in driver.shown(driver.room))
        assert re.findall(r"\bw\d+", text) == [f"w{number}" for number in range(981)]
        assert all(line in text for line in code)

    @pytest.mark.parametrize("markdown", ["", " \n\n "])
    async def test_an_empty_reply_shows_no_empty_message(self, driver: Driver, account: Account, markdown: str) -> None:
        await account.post(driver.room, Reply(markdown=markdown))
        assert all(message.text.strip() for message in driver.shown(driver.room))

    async def test_an_unfinished_reply_grows_in_place(self, driver: Driver, account: Account) -> None:
        (sent,) = await account.post(driver.room, Reply(markdown="One **tw", unfinished=True))
        await account.revise(driver.room, sent, Reply(markdown="One **two**", unfinished=True, activity="counting"))
        (growing,) = driver.shown(driver.room)
        assert "One two" in growing.text
        assert "counting" in growing.text
        await account.revise(driver.room, sent, Reply(markdown="One **two** three"))
        assert list(driver.shown(driver.room)) == [Shown(sent, "One two three")]

    @pytest.mark.parametrize(
        "value",
        ["**b** _i_ ~s~ [a](https://example.com) <b>&amp;", "one\n# two\n> *three*\n<https://example.com|four>"],
        ids=["line", "block"],
    )
    async def test_a_card_shows_quoted_text_as_it_is(self, driver: Driver, account: Account, value: str) -> None:
        card = Card(title="Refund", tone="waiting", arguments=(Fact(name="note", value=value),), status="Waiting")
        await account.post(driver.room, card)
        (shown,) = driver.shown(driver.room)
        assert all(text in shown.text for text in ("Refund", "note", value, "Waiting"))
