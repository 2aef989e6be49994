"""One model, with the retries that litellm would otherwise hide."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from typing import Any

from gateway.basics.clock import Clock, backoff
from gateway.basics.secrets import Secrets
from gateway.loop.agent import ModelDown
from gateway.loop.prompt import Prompt, size
from gateway.loop.turn import Item, Message
from gateway.models.sdk import known_facts, litellm
from gateway.models.settings import ModelSettings

log = logging.getLogger(__name__)

ATTEMPTS = 5
PATIENCE = 45  # seconds after which no further attempt starts
ASSUMED_WINDOW = 32_000
_NO_TOOLS = re.compile(r"(?i)(not support|unsupported).{0,60}\b(tools|function.?calling)|tools.{0,20}not supported")
_NO_IMAGES = re.compile(r"(?i)image|vision|multimodal")


class ChatModel:
    """A model that litellm does not know is taken to call tools and see images, until it refuses."""

    def __init__(self, settings: ModelSettings, secrets: Secrets, clock: Clock) -> None:
        self._settings, self._secrets, self._clock = settings, secrets, clock
        facts = known_facts(settings.name)
        window = settings.context_window or facts.get("max_input_tokens") or ASSUMED_WINDOW
        self._prompt_tokens: int = window - min(settings.max_tokens or 4096, window // 4)
        self._calls_tools = True
        self.name = settings.name
        self.sees_images = bool(facts.get("supports_vision", not facts))

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncIterator[str | Message]:
        tokens, give_up_at = self._prompt_tokens, self._clock.now() + PATIENCE
        for attempt in range(1, ATTEMPTS + 1):
            request = self._request(prompt, tokens)
            try:
                async for reply in self._streamed(request) if stream else self._whole(request):
                    yield reply
                return
            except Exception as error:  # litellm's errors have no common base
                cause = self._secrets.mask(f"{self._settings.name}: {str(error).strip() or type(error).__name__}")
                log.warning("Attempt %d at %s", attempt, cause)
                if isinstance(error, litellm().ContextWindowExceededError):
                    tokens = min(tokens, size(request["messages"])) // 2
                elif not self._learn_from(error, request):
                    pause = _pause_after(error, attempt)
                    if pause is None or attempt == ATTEMPTS or self._clock.now() + pause > give_up_at:
                        break
                    await self._clock.sleep(pause)
        raise ModelDown(cause)

    async def ask(self, system: str, text: str) -> str:
        """One question, with no tools and no history."""
        prompt = Prompt(system, (), [Item(message={"role": "user", "content": text})])
        if size([{"content": system + text}]) > self._prompt_tokens * 0.9:  # a judge must see all, or nothing
            raise ModelDown(f"{self._settings.name}: the text does not fit the context window")
        replies = [reply async for reply in self.reply(prompt, stream=False) if isinstance(reply, dict)]
        return str(replies[-1].get("content") or "")

    def _request(self, prompt: Prompt, tokens: int) -> dict[str, Any]:
        messages = prompt.messages(tokens)
        request = connection(self._settings) | {
            "messages": messages if self.sees_images else [_without_images(message) for message in messages],
            "tools": [tool.schema for tool in prompt.tools] if prompt.tools and self._calls_tools else None,
            "temperature": self._settings.temperature,
            "max_tokens": self._settings.max_tokens,
            "max_retries": 0,
        }
        return {key: value for key, value in request.items() if value is not None}

    async def _whole(self, request: dict[str, Any]) -> AsyncIterator[Message]:
        async with asyncio.timeout(self._settings.timeout):
            response = await litellm().acompletion(**request)
        yield self._message_of(response)

    async def _streamed(self, request: dict[str, Any]) -> AsyncIterator[str | Message]:
        chunks, text = [], ""
        async for chunk in await litellm().acompletion(**request, stream=True, stream_options={"include_usage": True}):
            chunks.append(chunk)
            if chunk.choices and (more := chunk.choices[0].delta.content):
                text += more
                yield text
        yield self._message_of(litellm().stream_chunk_builder(chunks))

    def _message_of(self, response: Any) -> Message:
        message: Message = self._secrets.mask_all(response.choices[0].message.model_dump(exclude_none=True))
        for call in message.get("tool_calls") or ():
            call["function"] = {"name": "", "arguments": "{}"} | call["function"]
        if not message.get("tool_calls"):
            message.pop("tool_calls", None)
            message.setdefault("content", "")
        return message

    def _learn_from(self, error: Exception, request: dict[str, Any]) -> bool:
        """Whether the model refused something that it can do without."""
        if not isinstance(error, litellm().BadRequestError):
            return False
        if "tools" in request and _NO_TOOLS.search(str(error)):
            log.error("%s cannot call tools, so it is no longer offered any.", self._settings.name)
            self._calls_tools = False
            return True
        if any(isinstance(m.get("content"), list) for m in request["messages"]) and _NO_IMAGES.search(str(error)):
            self.sees_images = False
            return True
        return False


def connection(settings: ModelSettings) -> dict[str, Any]:
    """The arguments that tell litellm where a model is."""
    key = settings.api_key and settings.api_key.get_secret_value()
    return {"model": settings.name, "api_base": settings.api_base, "api_key": key, "timeout": settings.timeout}


def _pause_after(error: Exception, attempt: int) -> float | None:
    """How long to wait before the next attempt, or None if it would fail in the same way."""
    status = getattr(error, "status_code", None)
    if isinstance(status, int) and 400 <= status < 500 and status not in (408, 409, 429):
        return None
    asked = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
    return float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else backoff(attempt, first=0.5)


def _without_images(message: Message) -> Message:
    if not isinstance(content := message.get("content"), list):
        return message
    return message | {"content": "\n".join(part.get("text", "[an image that you cannot see]") for part in content)}
