"""Serve a model on this machine, fetching it first if need be."""

import asyncio
import os
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from gateway.core.child_process import Child, clean_environment
from gateway.llm.local.child import ask, spawn
from gateway.llm.local.errors import LocalModelError
from gateway.llm.local.header import Header, read_header
from gateway.llm.local.source import DEFAULT_SOURCE, EMBEDDED, HubModel

LARGEST_CONTEXT = 8192  # memory for all of it is set aside at the start

_CHOICE_OF_GPU = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES")
_QUIET_HUB = {"HF_HUB_VERBOSITY": "critical", "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONWARNINGS": "ignore"}


@dataclass(frozen=True)
class Endpoint:
    """What litellm needs to call the model."""

    name: str
    api_base: str
    api_key: str = field(repr=False)
    context_window: int


@asynccontextmanager
async def serve(source: str | None) -> AsyncIterator[Endpoint]:
    """Run a model for the length of the block.

    `source` is the absolute path of a GGUF file, `owner/repo`, `owner/repo/file.gguf`, or None for the default.
    If the server dies, the block is interrupted and raises LocalModelError; so enter and leave it in one task.
    """
    path = await _locate(DEFAULT_SOURCE if source is None else source)
    header = await asyncio.to_thread(read_header, path)
    context_window = min(header.context_length or LARGEST_CONTEXT, LARGEST_CONTEXT)
    api_key = secrets.token_urlsafe(32)
    environ = clean_environment() | {name: os.environ[name] for name in _CHOICE_OF_GPU if name in os.environ}
    async with spawn("gateway.llm.local.llama", environ, quiet=True) as server:
        address = await ask(
            server, path=str(path), api_key=api_key, context_window=context_window, chat_template=chat_template(header)
        )
        if address is None:
            raise _load_failure(path, header, await server.ended(), await server.stderr.at_exit())
        async with _while_alive(server):
            yield Endpoint(EMBEDDED, f"{address}/v1", api_key, context_window)


def chat_template(header: Header) -> str:
    """Ours, for a ChatML model whose own template would drop the tools. Empty means the model's own."""
    if "<|im_start|>" in header.chat_template and "tools" not in header.chat_template:
        return Path(__file__).with_name("chatml_tools.jinja").read_text(encoding="utf-8")
    return ""


async def _locate(source: str) -> Path:
    if Path(source).is_absolute():
        return Path(source)
    path = HubModel.parse(source).path
    if not os.access(path, os.F_OK):
        environ = _QUIET_HUB | clean_environment(downloads=True)
        async with spawn("gateway.llm.local.fetch", environ, quiet=False) as fetcher:
            if await ask(fetcher, source=source) is None:
                raise LocalModelError(
                    f"Fetching {source} was cut short ({await fetcher.ended()}). Check for free memory and start again."
                )
    return path


def _load_failure(path: Path, header: Header, ending: str, output: str) -> LocalModelError:
    if "unknown model architecture" in output:
        return LocalModelError(
            f"llama.cpp does not know the architecture of {path}, {header.architecture!r}. "
            "Upgrade xllamacpp, or name another model."
        )
    if cause := re.search(r"error loading model: (.+)", output):
        return LocalModelError(
            f"llama.cpp cannot load {path} ({cause[1].strip()}). Delete it and download it again, or name another."
        )
    return LocalModelError(
        f"The local model's server died while loading {path} ({ending}). Free some memory, or name a smaller model."
    )


@asynccontextmanager
async def _while_alive(server: Child) -> AsyncIterator[None]:
    """Interrupt the block when the server dies. A timeout is asyncio's way of cancelling just one block."""

    async def watch(alarm: asyncio.Timeout) -> None:
        await server.ended()
        alarm.reschedule(0)

    try:
        async with asyncio.timeout(None) as alarm:
            watcher = asyncio.create_task(watch(alarm))
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if not alarm.expired():
            raise
    if alarm.expired():
        raise LocalModelError(
            f"The local model's server died ({await server.ended()}). Free some memory and start again."
        )
