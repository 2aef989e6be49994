"""Which servers speak OpenAI's format natively, and which models litellm may know."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gateway.llm.client.sdk import known_facts
from gateway.llm.client.settings import ModelSettings

FUNCTION_NAME = "callback"
"""The name of a model that is a function, where the config names none."""


@dataclass(frozen=True)
class Provider:
    """A kind of server that needs no translation.

    One with no `api_base` of its own is self-hosted. `reasoning` is the keys under which it takes reasoning back.
    """

    api_base: str | None = None
    needs_key: bool = True
    reasoning: tuple[str, ...] = ("reasoning_content", "reasoning_details")


NATIVE = {
    "openai": Provider(),
    "hosted_vllm": Provider(needs_key=False),
    "lm_studio": Provider(needs_key=False),
    "openrouter": Provider("https://openrouter.ai/api/v1"),
    "groq": Provider("https://api.groq.com/openai/v1", reasoning=()),
}

# Even behind a proxy, litellm renames their options, sends some to the Responses API, and keeps Claude's thinking.
_TRANSLATED = re.compile(r"openai/(gpt-[5-9]|o\d|codex|responses/|claude)")
_VENDORS_MODEL = re.compile(r"gpt-(?!oss)|o\d|ft:|chatgpt|codex|claude|gemini|deepseek-|command|glm-|kimi-|jamba")


@dataclass(frozen=True)
class Endpoint:
    """Where a native server is, and its own name for the model."""

    provider: Provider
    model: str
    api_base: str
    api_key: str | None = field(repr=False)
    key_variable: str


def native_endpoint(model: ModelSettings) -> Endpoint | None:
    """None for a model that litellm has to reach, which includes OpenAI's own service."""
    prefix, _, name = model.name.partition("/")
    if not (provider := NATIVE.get(prefix)) or _TRANSLATED.match(model.name):
        return None
    if not (api_base := model.api_base or os.environ.get(f"{prefix.upper()}_API_BASE") or provider.api_base):
        return None
    variable = f"{prefix.upper()}_API_KEY"
    key = model.api_key.get_secret_value() if model.api_key else os.environ.get(variable)
    return Endpoint(provider, name, api_base, key, variable)


def may_be_listed(model: ModelSettings) -> bool:
    """A self-hosted server is in no price list, unless it passes requests on to a vendor's model."""
    if model.is_local or model.name == FUNCTION_NAME:
        return False
    endpoint = native_endpoint(model)
    return not endpoint or bool(endpoint.provider.api_base or _VENDORS_MODEL.match(endpoint.model))


def needs_litellm(model: ModelSettings) -> bool:
    """To translate for it, or to look up what its settings leave open."""
    return may_be_listed(model) and not (native_endpoint(model) and model.price and model.context_window)


def facts_about(model: ModelSettings) -> Mapping[str, Any]:
    return known_facts(model.name) if needs_litellm(model) else {}
