"""Under untrusted content, a link that the model made up could carry data out when someone clicks it."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from channels.markdown.parse import addresses
from gateway.agent.loop.turn import Item, Message, Turn
from gateway.config.modules import Code
from gateway.core.tool.definition import Tool
from gateway.runtime.context import TurnContext

OWN_WORDS = "[replying to your message]"


class GivenLinks:
    """The addresses that a turn has been given. A long history takes a while to search, so that runs in a thread."""

    def __init__(
        self, ctx: TurnContext, history: Sequence[Sequence[Item]], turn: Turn, untrusted: bool = False
    ) -> None:
        self._instructions, self._untrusted = ctx.seed.settings.instructions, untrusted or turn.untrusted
        self._cited = ctx.cited_links
        self._code = ctx.project.code  # and so no forged tool
        self._items = [item for items in (*history, turn.items) for item in items] if self._untrusted else []

    async def clickable(self, text: str) -> frozenset[str] | None:
        """None means all of them: nothing untrusted is in the context."""
        if not self._untrusted:
            return None
        given = await asyncio.to_thread(given_links, text, self._instructions, self._items, self._code.tools)
        return given.union(url for url in self._cited if url in text)

    async def to_fetch(self, url: object) -> str | None:
        """The address, if it matters that it was given, and it was."""
        if not (self._untrusted and isinstance(url, str)):
            return None
        return url if await asyncio.to_thread(may_fetch, url, self._instructions, self._items, self._code) else None


def given_links(reply: str, instructions: str, items: Iterable[Item], tools: Mapping[str, Tool]) -> frozenset[str]:
    """The addresses in `reply` that someone other than a model gave first, word for word.

    An untrusted result from inside, such as a team's answer or a planted memory, may be a steered model's own words.
    """
    sources = (item for item, inside in _with_origins(items, tools) if not (inside and item.untrusted))
    return _given(reply, instructions, sources)


def may_fetch(url: str, instructions: str, items: Iterable[Item], code: Code) -> bool:
    """Stricter than for a link, since nobody has to click: a tool's word counts only if it reads the outside.

    Any other tool, such as one that writes or computes, could have put the address together for the model.
    The workspace and a closed MCP server may hold what a steered model wrote in another conversation.
    """
    origins = _with_origins(items, code.tools, gives=lambda tool: tool.open_world or tool.name in code.own)
    return url in _given(url, instructions, (item for item, inside in origins if not inside))


def _given(reply: str, instructions: str, items: Iterable[Item]) -> frozenset[str]:
    """A tool that repeats its arguments has given nothing. It may also reshape them, so once a model that could have
    been steered has put an address of its own into a call, no tool's word counts for that host.
    """
    given, made_up, doubtful_hosts = set(addresses(instructions)), set[str](), set[str]()
    for item in items:
        text = text_of(item.message)
        if item.message["role"] == "assistant":
            in_calls = addresses(_calls_of(item.message)) - given
            made_up |= in_calls | addresses(text)
            doubtful_hosts |= {_host(url) for url in in_calls if item.untrusted}
        elif item.author:
            given |= addresses(text)
        elif not text.startswith(OWN_WORDS):
            found = addresses(text) - made_up
            doubtful = {url for url in found if url in reply and any(host in url.lower() for host in doubtful_hosts)}
            given |= found - doubtful
    return frozenset(url for url in given if url in reply)


def _with_origins(
    items: Iterable[Item], tools: Mapping[str, Tool], gives: Callable[[Tool], bool] = bool
) -> Iterator[tuple[Item, bool]]:
    """Each item, and whether it is a result that did not come from outside.

    Once a steered model has written to our own systems, what is read there may be its words, put together in pieces.
    """
    called: Iterator[str] = iter(())
    steered = has_written = False
    for item in items:
        inside = False
        if item.message["role"] == "assistant":
            called = (call["function"]["name"] for call in item.message.get("tool_calls") or ())
            steered = item.untrusted
        elif item.message["role"] == "tool":
            tool = tools.get(next(called, ""))
            has_written |= steered and bool(tool and not (tool.read_only or tool.open_world or tool.confined))
            outside = tool and gives(tool) and (tool.open_world or (tool.untrusted and not has_written))
            inside = not (item.untrusted and outside)
        yield item, inside


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _calls_of(message: Message) -> str:
    """With the tools' names, which the error for an unknown one repeats."""
    functions = (call["function"] for call in message.get("tool_calls") or ())
    return " ".join(f"{function['name']} {function['arguments']}" for function in functions).replace("\\/", "/")


def _host(url: str) -> str:
    return re.split(r"[/?#\\]", url.lower().split("://", 1)[-1])[0]
