"""POST /v1/chat/completions. Each request is one turn, in a conversation of its own."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncGenerator
from dataclasses import replace

from aiohttp import web

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.events import Text
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Message, Turn
from gateway.app.api.errors import ApiError
from gateway.app.api.requests import ChatRequest
from gateway.app.api.responses import NO_RETRY, ChunkStream, Completion, finish_reason, standing, text_of
from gateway.app.sdk.streams import Pieces
from gateway.config.project import Seed
from gateway.core.addresses import KEY, Address
from gateway.core.errors import ActionError
from gateway.core.people import Actor
from gateway.core.places import conversation_id
from gateway.features.usage.budgets import CHAT, FALLBACK
from gateway.features.usage.message_rate import MINUTE, count_message
from gateway.llm.client.client import ChatModel
from gateway.llm.client.meter import Meter
from gateway.pipeline.engine import Engine
from gateway.pipeline.turns import middleware
from gateway.pipeline.turns.runner import TurnOptions
from gateway.pipeline.turns.submissions import TurnResult
from gateway.runtime.context import TurnContext
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import TurnRow
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue.pauses import is_paused


class _Repeated(Exception):
    """A request whose idempotency key already has a turn."""

    def __init__(self, first: TurnRow) -> None:
        self.first = first


class Exchange:
    """One request and its turn.

    An idempotency key names the conversation, so the turn itself is the record that a retry finds. It is erased,
    expired and restored with that turn.
    """

    def __init__(self, engine: Engine, caller: Actor, seed: Seed, chat: ChatRequest, idempotency_key: str) -> None:
        self._engine, self._runtime, self._seed, self._chat = engine, engine.runtime, seed, chat
        secrets, once = self._runtime.secrets, idempotency_key.encode(errors="surrogateescape")
        thread = hashlib.sha256(once).hexdigest()[:32] if once else new_id(16)
        address, question = Address(KEY, f"user:{caller.user}", thread), secrets.mask(chat.question)
        self._turn = Turn(id=new_id(16), seed=seed.id, requester=caller, address=str(address), request=question)
        self._history, self._created = chat.history(caller, secrets), self._runtime.clock.now()
        self._meter = Meter(interceptor=self._tap if chat.stream else None)
        self._texts: asyncio.Queue[str | None] = asyncio.Queue()
        self._pieces = Pieces(lambda part: self._texts.put_nowait(part.text))
        self._end: TurnResult | ApiError = ApiError(500, "internal_error", "The gateway failed.", headers=NO_RETRY)

    async def respond(self, request: web.Request) -> web.StreamResponse:
        """The turn runs apart from the request, so that neither a lost connection nor a restart stops it."""
        self._runtime.spawn(self._run())
        piece = await self._texts.get()
        completion = Completion(self._turn.id, self._seed.id, self._created)
        if not self._chat.stream:
            return web.json_response(completion.whole(self._result(), self._meter.usage))
        stream, options = ChunkStream(request, completion), self._chat.stream_options
        while piece is not None:
            await stream.text(piece)
            piece = await self._texts.get()
        try:
            await stream.finish(self._result(), self._meter.usage if options and options.include_usage else None)
        except ApiError as error:
            await stream.fail(error)
        return stream.response

    def _result(self) -> TurnResult:
        if isinstance(self._end, ApiError):
            raise self._end
        return self._end

    async def _run(self) -> None:
        try:
            self._end = result = await self._outcome()
            finish_reason(result)  # a failure's notice is no part of the text
            if self._chat.stream:
                self._pieces.end(text_of(result) or "")
        except ApiError as error:
            self._end = error
        except (ActionError, StoreDown) as error:
            cause = "The database cannot be used just now." if isinstance(error, StoreDown) else str(error)
            advice = "The turn may still go on, so ask again only with the same Idempotency-Key."
            about = standing(TurnResult(self._turn, None, (), (), ()))
            self._end = ApiError(503, "interrupted", f"{cause} {advice}", headers=NO_RETRY, about=about)
        finally:
            self._texts.put_nowait(None)

    async def _outcome(self) -> TurnResult:
        options = TurnOptions((middleware.apply, self._streamed_if_asked), meter=self._meter)
        try:
            result = await self._engine.submit(
                self._turn, options, history=self._history, admit=self._admit, detached=True
            )
        except _Repeated as repeated:
            self._turn, self._created = repeated.first.turn, repeated.first.created_at
            result = await self._engine.result(self._turn.id)
        while not result.outcome:  # it still runs, or a vote has just queued it again
            await self._engine.wait_for(self._turn)
            result = await self._engine.result(self._turn.id)
        return result

    def _admit(self, tx: Tx) -> None:
        project, turn = self._runtime.project, self._turn
        if first := tx.get(TurnRow, conversation=tuple(conversation_id(id, turn.address) for id in project.seeds)):
            if first.origin.history and first.origin.history.digest == self._history.digest:
                raise _Repeated(first)
            raise ApiError(422, "idempotency_key_reused", "This Idempotency-Key was used for another request.")
        later = {"Retry-After": str(MINUTE)}
        if is_paused(tx, turn.seed):
            raise ApiError(503, "seed_paused", f"The seed `{turn.seed}` is paused. Nothing was kept.", headers=later)
        if count_message(tx, project, self._seed, None, turn.requester, tx.now):
            raise ApiError(429, "rate_limit_exceeded", "This key is past `messages_per_minute`.", headers=later)

    def _streamed_if_asked(self, ctx: TurnContext, agent: Agent) -> Agent:
        return replace(agent, stream=agent.stream and bool(self._chat.stream))

    async def _tap(self, model: ChatModel, role: str, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        """Text that the caller has been sent cannot be taken back, so a broken stream does not start over."""
        shown = stream and role in (CHAT, FALLBACK)
        async with contextlib.aclosing(model.using(restarts=not shown).reply(prompt, stream)) as replies:
            async for reply in replies:
                if shown:
                    self._show(reply)
                yield reply

    def _show(self, reply: str | Message) -> None:
        if isinstance(reply, str):
            self._pieces.grow(Text(self._turn, reply).text)
        else:
            self._pieces.end_step(without_reasoning(reply.get("content") or ""))
