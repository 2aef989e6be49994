"""Which model to use when the configuration names none."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

# The first key that is set wins. litellm reads each of these variables by itself.
PROVIDER_MODELS = {
    "OPENROUTER_API_KEY": "openrouter/openai/gpt-6.2-sol",
    "OPENAI_API_KEY": "openai/gpt-5.4-mini",
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-4-6",
    "GEMINI_API_KEY": "gemini/gemini-flash-latest",
    "GROQ_API_KEY": "groq/openai/gpt-oss-120b",
    "TOGETHERAI_API_KEY": "together_ai/zai-org/GLM-5.3",
    "TOGETHER_API_KEY": "together_ai/zai-org/GLM-5.3",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "XAI_API_KEY": "xai/grok-4.7",
}

_OLLAMA_PORT = 11434
_OLLAMA_SECONDS = 2
_TO_CHANGE = "To use another, set `model` in gateway.yaml."


@dataclass(frozen=True)
class Choice:
    name: str
    api_base: str | None
    why: str


async def choose(environ: Mapping[str, str]) -> Choice:
    """A provider whose key is set, else a running Ollama, else the embedded model."""
    for variable, name in PROVIDER_MODELS.items():
        if environ.get(variable, "").strip():
            return Choice(name, None, f"Using {name}, because {variable} is set. {_TO_CHANGE}")
    address = ollama_address(environ.get("OLLAMA_HOST", ""))
    if model := await _ollama_model(address):
        return Choice(f"ollama_chat/{model}", address, f"Using {model} from your Ollama. {_TO_CHANGE}")
    return Choice(
        "local",
        None,
        "Using the small embedded model, which is only good for a first look. For real work, set a key such as "
        "OPENAI_API_KEY or ANTHROPIC_API_KEY, run Ollama with a chat model, or set `model` in gateway.yaml.",
    )


def ollama_address(host: str) -> str:
    """OLLAMA_HOST as a URL. It may lack the scheme, the host or the port, or be the address that Ollama binds."""
    host = host.strip().rstrip("/")
    if "://" not in host:
        authority, slash, path = host.partition("/")
        has_port = ":" in authority.rpartition("]")[2]
        host = f"http://{authority}{'' if has_port else f':{_OLLAMA_PORT}'}{slash}{path}"
    for anywhere in ("://:", "://0.0.0.0:", "://[::]:"):
        host = host.replace(anywhere, "://127.0.0.1:")
    return host


class _Installed(BaseModel):
    name: str
    remote_host: str | None = None


class _Tags(BaseModel):
    models: list[_Installed]


class _Details(BaseModel):
    capabilities: list[str] = []


async def _ollama_model(address: str) -> str | None:
    """The first installed model that calls tools, or else the first that chats. Ollama lists the newest first."""
    import aiohttp  # every command loads this module

    try:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_OLLAMA_SECONDS)) as session:
            async with session.get(f"{address}/api/tags", raise_for_status=True) as response:
                installed = _Tags.model_validate_json(await response.read()).models
            chats = None
            # A cloud model would send conversations elsewhere, which nobody has asked for.
            for name in (model.name for model in installed if not model.remote_host):
                async with session.post(f"{address}/api/show", json={"model": name}) as response:
                    capabilities = _Details.model_validate_json(await response.read()).capabilities
                if "completion" in capabilities:
                    if "tools" in capabilities:
                        return name
                    chats = chats or name
            return chats
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return None
