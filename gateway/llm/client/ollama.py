"""What Ollama says of its models."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, JsonValue

if TYPE_CHECKING:
    import aiohttp

PROVIDERS = ("ollama", "ollama_chat")
_PORT = 11434
_SECONDS = 2


def ollama_address(host: str) -> str:
    """OLLAMA_HOST as a URL. It may lack the scheme, the host or the port, or be the address that Ollama binds."""
    host = host.strip().rstrip("/")
    if "://" not in host:
        authority, slash, path = host.partition("/")
        has_port = ":" in authority.rpartition("]")[2]
        host = f"http://{authority}{'' if has_port else f':{_PORT}'}{slash}{path}"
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
    model_info: dict[str, JsonValue] = {}


async def best_model(address: str) -> str | None:
    """The first installed model that calls tools, or else the first that chats. Ollama lists the newest first."""
    import aiohttp  # every command loads this module

    try:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_SECONDS)) as session:
            async with session.get(f"{address}/api/tags", raise_for_status=True) as response:
                installed = _Tags.model_validate_json(await response.read()).models
            chats = None
            # A cloud model would send conversations elsewhere, which nobody has asked for.
            for name in (model.name for model in installed if not model.remote_host):
                capabilities = (await _details(session, address, name)).capabilities
                if "completion" in capabilities:
                    if "tools" in capabilities:
                        return name
                    chats = chats or name
            return chats
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return None


async def context_length(address: str, model: str, api_key: str | None) -> int | None:
    """The longest context that the model was made for, if Ollama tells."""
    import aiohttp

    headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
    try:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_SECONDS), headers=headers) as session:
            info = (await _details(session, address, model)).model_info
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return None
    length = info.get(f"{info.get('general.architecture')}.context_length")
    return length if isinstance(length, int) else None


async def _details(session: "aiohttp.ClientSession", address: str, model: str) -> _Details:
    async with session.post(f"{address}/api/show", json={"model": model}) as response:
        return _Details.model_validate_json(await response.read())
