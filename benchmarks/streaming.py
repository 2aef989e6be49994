"""How soon a streamed answer shows, and how long a 100 KB reply holds up another conversation.

python -m benchmarks.streaming
"""

import asyncio
import gc
import itertools
import time
from statistics import median

from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import PATIENCE, Site, direct_chat, open_site, say, time_turn
from tests.fakes import PLATFORMS, Chat, Platform

FIRST_TEXT_WITHIN, STREAMS = 0.3, 6
HELD_UP_AT_MOST, LONG_REPLIES, LONG = 0.05, 3, 100_000

STORY = "Once upon a time there was a gateway. " * 4 + "The end."
PLAIN = "Your order left the warehouse this morning, and should arrive on Friday. " * 6 + "\n\n"
FORMATTED = """## Order *1001*

It is **on its way**, with _no_ ~~delay~~: see [the tracker](https://example.com/1001) or run `track 1001`.

- **Lamp**, in [brass](https://example.com/brass)
  1. `packed`
  2. *shipped*

> Leave it with **a neighbour**.

| Item | Price |
|---|---|
| **Lamp** | `89.00` |

```python
print(order.status)
```

"""
REPLIES = {"plain": PLAIN * (LONG // len(PLAIN) + 1), "formatted": FORMATTED * (LONG // len(FORMATTED) + 1)}
_people = itertools.count()


def new_chat(platform: Platform) -> Chat:
    return direct_chat(platform, f"user{next(_people)}")


async def time_first_text(site: Site, chat: Chat) -> float:
    sent_at: list[float] = []

    async def pace(chunk: int) -> None:
        await asyncio.sleep(0.03)
        sent_at.append(time.monotonic())

    site.model.before_chunk = pace
    await say(chat, "story")
    first = await chat.expect("Once", PATIENCE)
    shown_at = time.monotonic()
    await first.until(lambda message: "The end." in message.text, PATIENCE)
    return shown_at - sent_at[1]  # the chunk before it has only the role


async def measure_first_text(report: Report) -> None:
    async with open_site(*PLATFORMS) as site:
        rooms = {platform: [platform.room(f"room{n}") for n in range(STREAMS // 2)] for platform in site.platforms}
        site.model.behaviour = lambda request: STORY
        site.configure()
        await site.start()
        await site.connected()
        await time_turn(new_chat(site.platforms[0]), "story", "The end.")  # litellm imports more on its first stream
        for platform in site.platforms:
            chats = [chat for room in rooms[platform] for chat in (room, new_chat(platform))]
            slowest = max([await time_first_text(site, chat) for chat in chats])
            title, target = (
                f"{platform.name.title()}: first token to first text",
                f"≤ {milliseconds(FIRST_TEXT_WITHIN)}",
            )
            report.add(title, milliseconds(slowest), target=target, met=slowest <= FIRST_TEXT_WITHIN)


async def time_hold_up(platform: Platform, kind: str) -> float:
    """Short turns run one after another. This is how much slower the slowest is beside a long reply than alone."""

    async def short_turns(count: int) -> list[float]:
        return [await time_turn(new_chat(platform), "short") for _ in range(count)]

    beside: list[float] = []
    long_reply = asyncio.create_task(time_turn(new_chat(platform), kind))
    while not long_reply.done():
        beside += await short_turns(1)
    await long_reply
    beside += await short_turns(3)
    # As many again, since the slowest of forty is well above the median even with nothing beside it.
    return max(beside) - max(await short_turns(len(beside)))


async def measure_hold_ups(report: Report) -> None:
    async with open_site(*PLATFORMS) as site:
        site.model.behaviour = lambda request: REPLIES.get(request.last_user, "Done.")
        site.configure(stream=False)
        await site.start()
        await site.connected()
        gc.disable()  # a collection in the fakes' process would count as the gateway's delay
        for kind, platform in itertools.product(REPLIES, site.platforms):
            held_up = median([await time_hold_up(platform, kind) for _ in range(LONG_REPLIES)])
            title = f"{platform.name.title()}: held up by {LONG // 1000} KB, {kind}"
            target = f"≤ {milliseconds(HELD_UP_AT_MOST)}"
            report.add(title, milliseconds(held_up), target=target, met=held_up <= HELD_UP_AT_MOST)


async def measure() -> Report:
    report = Report("Result")
    await measure_first_text(report)
    await measure_hold_ups(report)
    return report


if __name__ == "__main__":
    finish(measure())
