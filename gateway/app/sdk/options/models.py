"""From the reference's ways of naming a model and its fallbacks to a seed's."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from gateway.core.errors import ConfigError
from gateway.core.settings import suggest
from gateway.llm.client.choice import PROVIDER_MODELS, choose
from gateway.llm.client.settings import LOCAL

Keys = dict[str, Any]

AUTO = "auto"
POLICY_TIERS = ("safe", "standard", "mature", "private-adult")
_SPELLINGS = {"together": "together_ai", "ollama": "ollama_chat", "google": "gemini"}
_DEFAULTS = {name.partition("/")[0]: name for name in PROVIDER_MODELS.values()}
_STANDBY_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY")
_RENAMED = {"base_url": "api_base", "request_timeout": "timeout"}
MODEL_OPTIONS = ("provider", "api_key", "base_url", "request_timeout", "temperature", "max_tokens")


def model_keys(model: object, options: Mapping[str, Any]) -> Keys | None:
    """`options` is those of MODEL_OPTIONS that are given. None leaves the choice to the environment."""
    if not isinstance(model, str | Mapping | None):
        raise ConfigError("`model` takes a name such as openai/gpt-5.4-mini, a mapping with `name`, or a function.")
    written = {**model, **options} if isinstance(model, Mapping) else {"name": model, **options}
    keys = {_RENAMED.get(key, key): value for key, value in written.items() if value is not None}
    if not keys:
        return None
    return keys | {"name": _name(keys.pop("provider", None), keys.pop("model", None) or keys.get("name"))}


def _name(provider: str | None, name: str | None) -> str:
    if not provider and name and "/" not in name.partition(":")[0] and ":" in name:
        provider, _, name = name.partition(":")
    if not provider:
        return name or _from_environment()
    provider = _SPELLINGS.get(provider.lower(), provider.lower())
    if provider.endswith("-cli"):
        raise ConfigError(f"There are no command-line providers such as `{provider}`. Use the vendor's API key.")
    if name:
        return name if name.startswith(f"{provider}/") else f"{provider}/{name}"
    if provider not in _DEFAULTS:
        raise ConfigError(f"Give a `model` for the provider `{provider}`. {suggest(provider, _DEFAULTS, 'defaults')}")
    return _DEFAULTS[provider]


def _from_environment() -> str:
    if not (name := next(iter(_with_keys(tuple(PROVIDER_MODELS))), None)):
        raise ConfigError(
            "Give a `model`, or set a provider's key such as OPENAI_API_KEY, for these options to apply to."
        )
    return name


async def demand_a_model() -> None:
    """The gateway's last resort is a download, which a library call does not make unasked."""
    if (await choose(os.environ)).name == LOCAL:
        raise ConfigError(
            'Give a `model`, set a key such as OPENAI_API_KEY, or run Ollama. For a first look: model="local".'
        )


def _with_keys(variables: Sequence[str]) -> list[str]:
    return [PROVIDER_MODELS[variable] for variable in variables if os.environ.get(variable, "").strip()]


def fallbacks(primary: Keys | None, given: object, policy_tier: str | None) -> list[Keys]:
    """They take the primary's sampling settings, unless they have their own."""
    listed = _of_tier(given, policy_tier) or []
    if listed == AUTO:
        listed = _other_vendors(primary)
    if isinstance(listed, str | Mapping) or not isinstance(listed, Sequence):
        listed = [listed]
    sampling = {key: primary[key] for key in ("temperature", "max_tokens") if primary and key in primary}
    return [sampling | keys for each in listed if (keys := model_keys(each, {}))]


def _of_tier(given: object, policy_tier: str | None) -> object:
    tier = policy_tier or "standard"
    if tier not in POLICY_TIERS:
        raise ConfigError(f"There is no `policy_tier` {tier}. {suggest(tier, POLICY_TIERS, 'tiers')}")
    by_tier = given if given and isinstance(given, Mapping) and given.keys() <= {*POLICY_TIERS} else {"standard": given}
    if tier not in by_tier or (policy_tier and given is None):
        raise ConfigError(f'`policy_tier` picks a list that you give. Write fallback_providers={{"{tier}": […]}}.')
    return by_tier[tier]


def _other_vendors(primary: Keys | None) -> list[str]:
    """Those whose keys are in the environment."""
    name = primary["name"] if primary else next(iter(_with_keys(tuple(PROVIDER_MODELS))), LOCAL)
    provider = name.partition("/")[0]
    return [other for other in _with_keys(_STANDBY_KEYS) if not other.startswith(f"{provider}/")]
