"""Which model to use when the configuration names none."""

from collections.abc import Mapping
from dataclasses import dataclass

from gateway.llm.client import ollama

# The first key that is set wins. Each provider's backend reads its variable by itself.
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
    address = ollama.ollama_address(environ.get("OLLAMA_HOST", ""))
    if model := await ollama.best_model(address):
        return Choice(f"ollama_chat/{model}", address, f"Using {model} from your Ollama. {_TO_CHANGE}")
    return Choice(
        "local",
        None,
        "Using the small embedded model, which is only good for a first look. For real work, set a key such as "
        "OPENAI_API_KEY or ANTHROPIC_API_KEY, run Ollama with a chat model, or set `model` in gateway.yaml.",
    )
