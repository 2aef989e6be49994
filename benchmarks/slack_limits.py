"""Fifty answers stream at once on a Slack that holds each method to its published limit, while cards are decided.

python -m benchmarks.slack_limits
"""

import asyncio
import time
from contextvars import ContextVar
from statistics import median

from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import PATIENCE, Site, direct_chat, open_site, reviewer_chat, say, time_turn
from tests.fakes import Chat, ModelRequest, Slack, ToolCall
from tests.fakes.slack.service import TIERS

ANSWERS, CARDS = 50, 5
WHOLE_WITHIN, CARD_WITHIN = 3.0, 1.0
STORY, END = "Once upon a time there was a gateway. " * 8, "The end."
BETWEEN_CHUNKS = 0.5  # of 40, so each answer streams for 20 s

_asked: ContextVar[str] = ContextVar("asked", default="")


class Storyteller:
    """The model. It notes when each story's last chunk goes out."""

    def __init__(self) -> None:
        self.ended_at: dict[str, float] = {}

    def answer(self, request: ModelRequest) -> str | ToolCall:
        _asked.set(asked := request.last_user.split()[-1])
        if asked.startswith("story"):
            return STORY + END
        return ToolCall("refund", {"ticket": asked}) if asked.isdecimal() and not request.tool_results else "Done."

    async def pace(self, chunk: int) -> None:
        if (asked := _asked.get()).startswith("story"):
            await asyncio.sleep(BETWEEN_CHUNKS)
            self.ended_at[asked] = time.monotonic()


async def time_answer(model: Storyteller, chat: Chat) -> float:
    await say(chat, asked := f"story-{chat.id}")
    await chat.expect(lambda message: END in message.text and not message.streaming, PATIENCE)
    return time.monotonic() - model.ended_at[asked]


async def time_cards(slack: Slack) -> float:
    """The slowest that a card was to show after its request, or to lose its buttons after its click."""
    reviews, times = reviewer_chat(slack), []
    for order in range(CARDS):
        await asyncio.sleep(3)
        asked = await say(direct_chat(slack, f"customer{order}"), str(order))
        card = await reviews.expect(lambda message: message.buttons, PATIENCE)
        click = await card.click(slack.user("reviewer"), "Approve")
        await card.until(lambda message: not message.buttons, PATIENCE)
        times += [card.at - asked.at, time.monotonic() - click.at]
    return max(times)


async def crowd(site: Site, slack: Slack, report: Report) -> None:
    chats = [slack.room(f"room{n}") if n % 2 else direct_chat(slack, f"user{n}") for n in range(ANSWERS)]
    model = Storyteller()
    site.model.behaviour, site.model.before_chunk = model.answer, model.pace
    site.configure(tools=["refund"], rules=[{"tool": "refund", "tier": 3}])
    await site.start()
    await site.connected()
    await time_turn(direct_chat(slack, "first"), "hello", "Done.")  # litellm imports more on its first stream
    slack.tiers = TIERS

    card, *times = await asyncio.gather(time_cards(slack), *(time_answer(model, chat) for chat in chats))
    refused = sum(call.status == 429 for call in slack.calls)
    report.add("Model's end to whole answer, median", milliseconds(median(times)))
    for title, seconds, most in (
        ("Model's end to whole answer, slowest", max(times), WHOLE_WITHIN),
        ("Slowest card or decision meanwhile", card, CARD_WITHIN),
    ):
        report.add(title, milliseconds(seconds), target=f"≤ {milliseconds(most)}", met=seconds <= most)
    report.add("Answers that showed a draft", str(sum(bool(chat.replies[0].edits) for chat in chats)))
    report.add("Calls refused for a rate limit", str(refused), target="0", met=not refused)


async def measure() -> Report:
    report = Report("Result")
    async with open_site(Slack) as site:
        (slack,) = site.platforms
        assert isinstance(slack, Slack)
        await crowd(site, slack, report)
    return report


if __name__ == "__main__":
    finish(measure())
