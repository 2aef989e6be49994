"""A turn's text as it arrives."""

import asyncio
import string
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from dataclasses import dataclass
from typing import Any, Literal

from gateway.app.sdk.results import Answer, ToolCall
from gateway.core.errors import ActionError

_WORD = string.ascii_letters + string.digits + string.punctuation


@dataclass(frozen=True)
class Part:
    """An event of a stream. `text` is a piece of the answer, or what went wrong. The two tool parts have a `call`."""

    type: Literal["text", "tool-call", "tool-result", "error"]
    text: str = ""
    call: ToolCall | None = None


Listener = Callable[[Part], object]


class Pieces:
    """A differ of streamed text. Turns each step's growing text into the pieces that are new."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._sent = self._last_step = ""
        self._started = False

    def grow(self, text: str) -> None:
        """The last word is held back, since half a secret cannot be masked."""
        self._send(text.rstrip(_WORD).rstrip())

    def end_step(self, text: str) -> None:
        self._send(text)
        self._sent, self._last_step = "", text or self._last_step

    def end(self, text: str) -> None:
        """For an answer that was not streamed, or a notice in its place."""
        if text != self._last_step:
            self.end_step(text)

    def _send(self, text: str) -> None:
        if self._sent.startswith(text):
            return
        goes_on = self._sent and text.startswith(self._sent)
        self._listener(Part("text", text[len(self._sent) :] if goes_on else "\n\n" * self._started + text))
        self._sent, self._started = text, True


class TextStream:
    """A streamed answer.

    Iterate over it for the text, or over `full_stream` for the tool calls too. Await it for the `Answer`.

    The turn starts when it is first read, and is cancelled if the reader leaves early.
    """

    def __init__(self, start: Callable[[Listener], Coroutine[Any, Any, Answer]]) -> None:
        self._start = start
        self._turn: asyncio.Task[Answer] | None = None

    def __aiter__(self) -> AsyncGenerator[str]:
        return self.text_stream

    def __await__(self) -> Generator[Any, None, Answer]:
        return self._begun(lambda _: None).__await__()

    @property
    async def text_stream(self) -> AsyncGenerator[str]:
        parts = self.full_stream
        try:
            async for part in parts:
                if part.type == "text":
                    yield part.text
        finally:
            await parts.aclose()

    @property
    async def full_stream(self) -> AsyncGenerator[Part]:
        """A failure comes as a last part, and is then raised."""
        if self._turn:
            raise RuntimeError("A stream can be read once.")
        parts: asyncio.Queue[Part | None] = asyncio.Queue()
        turn = self._begun(parts.put_nowait)
        turn.add_done_callback(lambda _: parts.put_nowait(None))
        try:
            while part := await parts.get():
                yield part
            if not turn.cancelled() and (error := turn.exception()):
                if isinstance(error, ActionError):
                    yield Part("error", str(error))
                raise error
        finally:
            await self.aclose()

    async def aclose(self) -> None:
        """Cancel the turn, and wait until it has ended."""
        if self._turn and self._turn.cancel():
            await asyncio.wait([self._turn])

    def _begun(self, listener: Listener) -> asyncio.Task[Answer]:
        self._turn = self._turn or asyncio.create_task(self._start(listener))
        return self._turn
