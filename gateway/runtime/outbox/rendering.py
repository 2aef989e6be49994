"""Renders content without holding up other chats, however long it is."""

import asyncio
import contextlib
import hashlib
import inspect
import pickle
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from channels.content import Card, Content, Reply
from gateway.core.child_process import Unreadable, in_child, serve
from gateway.runtime.outbox.messages import WITHDRAWN

IN_THREAD_FROM = 4_000
IN_CHILD_FROM = 16_000  # a thread that computes for long slows every turn, since they share the interpreter's lock
CHILD_SECONDS = 60

Render = Callable[[Content], Sequence[BaseModel]]


class Rendered(NamedTuple):
    """One rendered part of a message. `digest` changes with what the part shows."""

    part: BaseModel
    digest: str


async def rendered(render: Render, content: Content) -> list[Rendered]:
    """Only a plain function can be sent to another process. An adapter's method gets a thread."""
    if content == WITHDRAWN:
        return []
    if isinstance(content, Reply) and len(content.markdown) >= IN_CHILD_FROM and inspect.isfunction(render):
        with contextlib.suppress(Unreadable, OSError):
            parts = await in_child(__name__, pickle.dumps((render, content)), seconds=CHILD_SECONDS)
            return [Rendered(*pair) for pair in pickle.loads(parts)]
    if _is_short(content):
        return _render(render, content)
    return await asyncio.to_thread(_render, render, content)


def _is_short(content: Content) -> bool:
    if isinstance(content, Card):
        return sum(len(fact.value) for fact in content.arguments) < IN_THREAD_FROM
    return isinstance(content, Reply) and len(content.markdown) < IN_THREAD_FROM


def _render(render: Render, content: Content) -> list[Rendered]:
    return [
        Rendered(part, hashlib.blake2b(repr(part).encode(errors="replace"), digest_size=8).hexdigest())
        for part in render(content)
    ]


if __name__ == "__main__":
    serve(lambda request: pickle.dumps(list(map(tuple, _render(*pickle.loads(request))))), memory=None)
