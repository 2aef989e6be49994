"""The kinds of work. Each plays one new conversation, checks that the work was done, and returns its seconds."""

import asyncio
import html
import random
import re
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import aiohttp

from benchmarks.histories import ANSWER, QUESTION
from benchmarks.interfaces.clients import Client, PlatformClient, Unsupported, after_a_glance
from benchmarks.sites import PATIENCE, Site
from benchmarks.tools import LOOKUPS
from gateway.storage.db.transaction import new_id
from tests.fakes import Chat, File, ModelRequest, ToolCall

WORDS = re.findall(r"[A-Za-z]+", Path(__file__).parents[1].joinpath("retrieval_set.yaml").read_text())
Workload = Callable[[Client], Awaitable[float]]


def prose(characters: int) -> str:
    """It differs every time, so that no cache knows it."""
    sentences = (" ".join(random.choices(WORDS, k=12)).capitalize() for _ in range(characters // 30 + 1))
    return ". ".join(sentences)[:characters].strip()


def formatted(characters: int) -> str:
    text = ""
    while len(text) < characters:
        points = "".join(f"- **{prose(15)}** and `{prose(10)}`: {prose(60)}\n" for _ in range(3))
        table = "| One | Two |\n|---|---|\n" + "".join(f"| {prose(12)} | {prose(20)} |\n" for _ in range(3))
        text += f"## {prose(30)}\n\n{prose(300)} [More](https://example.org/more).\n\n{points}\n{table}\n"
        text += f"```python\nprint({prose(60)!r})\n```\n\n"
    return text


def staff_room(site: Site) -> Chat:
    return site.platforms[1].room("staff")


class Play:
    """The model's part in one turn: an optional call, and an answer whose last word is `end`.

    `tag` marks the request. A request without it, as for a summary or from a team's member, gets a plain answer.
    """

    def __init__(self, client: Client, call: ToolCall | None = None, answer: str = ANSWER) -> None:
        self.tag, self.end, self.call = f"tag{new_id(8)}", f"end{new_id(8)}", call
        self._client, self._answer, self._read = client, answer, ""
        self.asked, self.may_answer = asyncio.Event(), asyncio.Event()
        self.may_answer.set()
        client.site.model.behaviour = self._reply

    async def _reply(self, request: ModelRequest) -> str | ToolCall:
        if self.tag not in request.last_user:
            return ANSWER
        self.asked.set()
        await self.may_answer.wait()
        if self.call and not request.tool_results:
            return self.call
        self._read = request.transcript
        return f"{self._answer}\n\n{self.end}"

    async def ask(self, text: str = QUESTION) -> float:
        asked_at = await after_a_glance()
        await self._client.say(f"{self.tag} {text}")
        return asked_at

    async def seconds_since(self, moment: float, proof: str = "") -> float:
        """Until the answer's end shows. The model has to have read `proof`."""
        await self._client.see(self.end)
        if proof not in self._read:
            raise RuntimeError(f"{self._client.name}: the model did not read {proof!r}, but: {self._read[-500:]}")
        return time.monotonic() - moment


async def turn(client: Client, call: ToolCall | None = None, proof: str = "") -> float:
    play = Play(client, call)
    return await play.seconds_since(await play.ask(), proof)


async def long_message(client: Client) -> float:
    play, text = Play(client), prose(client.long_message - 50)
    return await play.seconds_since(await play.ask(text), text[:30])


async def long_answer(client: Client) -> float:
    play = Play(client, answer=formatted(8_000))
    return await play.seconds_since(await play.ask())


async def long_history(client: Client) -> float:
    await turn(client)
    await client.lengthen(450)
    return await turn(client)


async def approval(client: Client) -> float:
    play = Play(client)
    play.call = ToolCall("pay", {"ticket": play.tag})
    await play.ask()
    return await play.seconds_since(await client.approve(play.tag), "Paid")


async def attachment(client: Client, characters: int) -> float:
    play = Play(client)
    file = File(f"{play.tag}.txt", f"Minutes. {prose(characters)}".encode())
    sent_at = await after_a_glance()
    await client.attach(play.tag, file)
    return await play.seconds_since(sent_at, "Minutes. ")


async def question(client: Client) -> float:
    _needs_chat(client)
    play = Play(client, ToolCall("ask_user", {"question": "Which colour?", "options": ["Teal", "Ochre"]}))
    await play.ask()
    return await play.seconds_since(await client.choose("Ochre"), "Ochre")


async def correction(client: Client) -> float:
    """From the end of the model call during which it came."""
    _needs_chat(client)
    first = Play(client, ToolCall(LOOKUPS[0].name, {"query": "60"}))
    first.may_answer.clear()
    await first.ask()
    await first.asked.wait()
    second = Play(client)
    await second.ask("I meant 45.")
    released_at = await after_a_glance()
    first.may_answer.set()
    return await second.seconds_since(released_at, "I meant 45.")


async def hand_off(client: Client) -> float:
    """A message to the staff, and their answer."""
    _needs_chat(client)
    room, play = staff_room(client.site), Play(client, ToolCall("hand_off", {"reason": "They want a person."}))
    await play.ask()
    card, mei = await room.expect(lambda message: message.buttons, PATIENCE), room.platform.user("mei")
    said_at = await after_a_glance()
    await client.say(said := f"said{new_id(8)}")
    await room.expect(said, PATIENCE)
    await room.say(mei, play.end, thread=card.id)
    seconds = await play.seconds_since(said_at)
    await card.click(mei, "Hand back")
    await card.until(lambda card: not card.buttons, PATIENCE)
    return seconds


async def read_channel(client: Client) -> float:
    if not (isinstance(client, PlatformClient) and client.name in ("Slack", "Discord")):
        raise Unsupported
    room = client.chat = client.platform.room("incidents")
    while len(room.messages) < 200:
        await room.say(client.platform.user("ben"), f"Outage. {prose(100)}")
    return await turn(client, ToolCall("read_channel", {"channel": f"{client.platform.name}:{room.id}"}), "Outage.")


async def personal_mcp_call(client: Client) -> float:
    """The call after the one for which they signed in."""
    if not isinstance(client, PlatformClient):
        raise Unsupported
    play = Play(client, ToolCall("tracker_my_issues"))
    asked_at = await play.ask()
    link = await client.see(r"http://127\.0\.0\.1:\d+/connect/[\w-]+")
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True), raise_for_status=True) as browser:
        (onward,) = re.findall(r'href="(http[^"]+)"', await (await browser.post(link)).text())
        consent = (await browser.get(html.unescape(onward), allow_redirects=False)).headers["Location"]
        await (await browser.get(f"{consent}&account={play.tag}")).read()
    await play.seconds_since(asked_at, "my_issues ran")
    return await turn(client, play.call, "my_issues ran")


def _needs_chat(client: Client) -> None:
    if not client.is_chat:
        raise Unsupported


def _calling(tool: str, proof: str, **arguments: object) -> Workload:
    return partial(turn, call=ToolCall(tool, arguments), proof=proof)


_SEATS = [{"role": role, "instructions": "Give your view."} for role in ("legal", "sales", "support")]

PLAIN: dict[str, Workload] = {
    "A short turn": turn,
    "A long message": long_message,
    "A formatted answer of 8 KB": long_answer,
    "After 450 turns": long_history,
    "A tool": _calling(LOOKUPS[0].name, "No open account", query="4711"),
    "A tool that returns 1 MB": _calling("dump", "Row 1:", characters=1_000_000),
    "An approval, click to answer": approval,
    "An attachment of 1 KB": partial(attachment, characters=1_000),
    "An attachment of 2 MB": partial(attachment, characters=2_000_000),
    "A question, choice to answer": question,
    "A correction": correction,
    "A hand-off, there and back": hand_off,
    "`read_channel`": read_channel,
    "A sandboxed command": _calling("shell_execute", "Exit code 0", command="ls /usr/bin | wc -l"),
    "An MCP call": _calling("warehouse_get_stock", "12 nails", item="nails"),
    "An MCP call with OAuth": personal_mcp_call,
    "A team of three": _calling("launch_agency", ANSWER[:40], goal="Settle it.", seats=_SEATS, strategy="parallel"),
}
WITH_SEARCH: dict[str, Workload] = {"With memory, knowledge and discovery": partial(turn, proof="handbook")}
