"""litellm, imported on first use and without its side effects."""

import functools
import importlib.util
import json
import logging
import os
import resource
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_SELF_HOSTED = ("ollama_chat", "hosted_vllm", "lm_studio")  # providers that have no prices to list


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


@functools.cache
def known_facts(model: str) -> dict[str, Any]:
    """What litellm's bundled list says of a model. It is empty for an unknown one."""
    return _entry(litellm().model_cost, model)


@functools.cache
def listed_costs(model: str) -> dict[str, float]:
    """In dollars, under names such as `input_cost_per_token`. Reading the list's file spares a command the import."""
    return _costs(known_facts(model)) if "litellm" in sys.modules else _entry(_costs_in_file(), model)


@functools.cache
def has_provider(model: str) -> bool:
    """Whether litellm can tell where to send it. Most names show in its price list, which spares the import."""
    provider, slash, _ = model.partition("/")
    if slash and provider in _SELF_HOSTED:
        return True
    if (f'"litellm_provider": "{provider}"' if slash else f'\n    "{model}": {{').encode() in _price_list():
        return True
    if slash and provider in litellm().provider_list:  # to resolve some of these, litellm would go and sign in
        return True
    try:
        return bool(litellm().get_llm_provider(model))
    except Exception:  # litellm's errors have no common base
        return False


def _entry(listed: Mapping[str, dict[str, Any]], model: str) -> dict[str, Any]:
    return dict(listed.get(model) or listed.get(model.partition("/")[2]) or {})


def _costs(facts: Mapping[str, Any]) -> dict[str, float]:
    return {name: cost for name, cost in facts.items() if "put_cost_per_" in name}


@functools.cache
def _costs_in_file() -> dict[str, dict[str, float]]:
    return {model: _costs(facts) for model, facts in json.loads(_price_list() or b"{}").items()}


def _price_list() -> bytes:
    spec = importlib.util.find_spec("litellm")
    file = Path(spec.origin).with_name("model_prices_and_context_window_backup.json") if spec and spec.origin else None
    return file.read_bytes() if file and file.is_file() else b""
