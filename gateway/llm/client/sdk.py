"""litellm, imported on first use and without its side effects."""

import asyncio
import functools
import logging
import os
import resource
import warnings
from typing import Any

# Known without the import, which would add seconds to every command.
_COMMON_PROVIDERS = {
    *("openai", "openrouter", "groq", "hosted_vllm", "lm_studio", "ollama", "ollama_chat"),
    *("anthropic", "azure", "bedrock", "deepseek", "gemini", "mistral", "together_ai", "vertex_ai", "xai"),
}


@functools.cache
def litellm() -> Any:
    """Takes seconds, so call it before connecting."""
    # Otherwise the import downloads a price list, and reads whatever .env it finds.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    # Past its 500 connections to a host, calls would queue with their time-outs running. Each takes an open file.
    connections = str(max(resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2, 500))
    os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT", connections)
    os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT_PER_HOST", connections)
    warnings.filterwarnings("ignore", message=r".*(ReadOnly|Pydantic serializer warnings)")  # about its own types
    import litellm

    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).handlers.clear()  # its own handler would print past the masking of secrets
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm


def is_loaded() -> bool:
    return bool(litellm.cache_info().currsize)


async def load_litellm() -> None:
    """In a thread, so that other tasks do not wait for the import."""
    if not is_loaded():
        await asyncio.to_thread(litellm)


def known_facts(model: str) -> dict[str, Any]:
    """What litellm's bundled list says of a model. It is empty for an unknown one."""
    listed = litellm().model_cost
    return listed.get(model) or listed.get(model.partition("/")[2]) or {}


@functools.cache
def has_provider(model: str) -> bool:
    """Whether litellm can tell where to send it."""
    provider, slash, _ = model.partition("/")
    if slash and (provider in _COMMON_PROVIDERS or provider in litellm().provider_list):
        return True  # to resolve some of these, litellm would go and sign in
    try:
        return bool(litellm().get_llm_provider(model))
    except Exception:  # litellm's errors have no common base
        return False
