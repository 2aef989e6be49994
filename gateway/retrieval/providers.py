"""Which embedding model goes with a chat model."""

from collections.abc import Mapping

from gateway.config.memory import EmbeddingModel
from gateway.models.choice import PROVIDER_MODELS
from gateway.models.settings import LOCAL, ModelSettings

ON_THIS_MACHINE = EmbeddingModel(name=LOCAL)
OPENAI = "openai/text-embedding-3-small"
_OWN = {
    "openai": OPENAI,
    "openrouter": f"openrouter/{OPENAI}",
    "ollama": "ollama/nomic-embed-text",
    "ollama_chat": "ollama/nomic-embed-text",
}
_USE_OPENAI = ("anthropic", "groq")


def following(chat: ModelSettings | None, environ: Mapping[str, str]) -> EmbeddingModel:
    """The provider's own, at the same address and with the same key. With no `chat`, the first key set decides."""
    keyed = (name for variable, name in PROVIDER_MODELS.items() if environ.get(variable, "").strip())
    chat = chat or ModelSettings(name=next(keyed, LOCAL))
    provider = _provider(chat.name)
    if provider in _OWN:
        return EmbeddingModel(name=_OWN[provider], api_base=chat.api_base, api_key=chat.api_key)
    if provider in _USE_OPENAI and environ.get("OPENAI_API_KEY", "").strip():
        return EmbeddingModel(name=OPENAI)
    return ON_THIS_MACHINE


def _provider(name: str) -> str:
    """litellm lets the names of OpenAI's and Anthropic's models stand alone."""
    if name.startswith("gpt-"):
        return "openai"
    return "anthropic" if name.startswith("claude-") else name.partition("/")[0]
