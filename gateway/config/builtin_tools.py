"""The keys under `tools` that the built-in tools read."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, SecretStr

from gateway.config.faults import Findings
from gateway.core.names import RelativePath
from gateway.core.secrets import passwords_in
from gateway.core.settings import Many, Settings, is_off, lower
from gateway.security.egress.policy import host_name


class Service(NamedTuple):
    """A vendor's API. `key` and `url_from` name variables. With no `url`, it is a server that the operator runs."""

    label: str
    key: str | None
    url: str | None
    url_from: tuple[str, ...] = ()


SERVICES = {
    "serper": Service("Serper", "SERPER_API_KEY", "https://google.serper.dev"),
    "serpapi": Service("SerpAPI", "SERPAPI_API_KEY", "https://serpapi.com"),
    "brave": Service("Brave", "BRAVE_API_KEY", "https://api.search.brave.com"),
    "searxng": Service("SearXNG", None, None, ("SEARXNG_URL",)),
    "duckduckgo": Service("DuckDuckGo", None, "https://html.duckduckgo.com"),
    "newsapi": Service("NewsAPI", "NEWSAPI_API_KEY", "https://newsapi.org"),
    "giphy": Service("Giphy", "GIPHY_API_KEY", "https://api.giphy.com"),
    "pexels": Service("Pexels", "PEXELS_API_KEY", "https://api.pexels.com"),
    "unsplash": Service("Unsplash", "UNSPLASH_ACCESS_KEY", "https://api.unsplash.com"),
    "pixabay": Service("Pixabay", "PIXABAY_API_KEY", "https://pixabay.com"),
    "elevenlabs": Service("ElevenLabs", "ELEVENLABS_API_KEY", "https://api.elevenlabs.io"),
    # A key that belongs to a compatible server must go to that server, as it does for models.
    "openai": Service("OpenAI", "OPENAI_API_KEY", "https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE")),
    "deepgram": Service("Deepgram", "DEEPGRAM_API_KEY", "https://api.deepgram.com"),
    "whisper": Service("The Whisper server", None, None, ("WHISPER_LOCAL_BASE_URL",)),
}
WEB_ADDRESS = re.compile(r"(?i)https?://[^\s/?#]+[^\s?#]*")


def _api_url(url: str) -> str:
    if not WEB_ADDRESS.fullmatch(url):
        raise ValueError("write an http:// or https:// address, with no query")
    return url


def _host(written: str) -> str:
    try:
        if re.fullmatch(r"[\w.-]+|\[?[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*\]?", written.strip()):
            return host_name(written)
    except ValueError:
        pass
    raise ValueError("write one name or IP address, such as wiki.internal, with no http://, port, path or wildcard")


def _program(path: Path) -> Path:
    if not shutil.which(path):
        raise ValueError("there is no program here. Write the path of Chromium or Chrome")
    return path


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("a variable's name has letters, digits and _, and starts with no digit")
    return name


VariableName = Annotated[str, AfterValidator(_variable)]
SandboxMode = Annotated[
    Literal["auto", "required", "off"],
    BeforeValidator(
        lambda value: "off" if is_off(value) else lower(value),
        json_schema_input_type=Literal["auto", "required", "off", False],
    ),
]


class Keyless(Settings):
    """A vendor that needs no key."""

    api_url: Annotated[str, AfterValidator(_api_url)] | None = None
    """The API's address, if it is not the vendor's usual one."""


class Keyed(Keyless):
    """A vendor that needs a key."""

    bare = "api_key"

    api_key: SecretStr | None = None
    """The key. Unset, it is the vendor's usual variable."""


class Speaks(Keyed):
    """A vendor of speech."""

    speak: str | None = None
    """The default model for speech."""


class Transcribes(Keyed):
    """A vendor of transcription."""

    transcribe: str | None = None
    """The default model for transcription."""


class OpenAI(Speaks, Transcribes):
    """OpenAI, or a compatible server."""


class Whisper(Keyless):
    """A Whisper server of your own."""

    transcribe: str | None = None
    """The default model for transcription."""


class Vendors(Settings):
    serper: Keyed = Keyed()
    serpapi: Keyed = Keyed()
    brave: Keyed = Keyed()
    searxng: Keyless = Keyless()
    duckduckgo: Keyless = Keyless()
    newsapi: Keyed = Keyed()
    giphy: Keyed = Keyed()
    pexels: Keyed = Keyed()
    unsplash: Keyed = Keyed()
    pixabay: Keyed = Keyed()
    elevenlabs: Speaks = Speaks()
    openai: OpenAI = OpenAI()
    deepgram: Transcribes = Transcribes()
    whisper: Whisper = Whisper()

    def access(self, name: str, variables: Mapping[str, str]) -> tuple[str, str] | None:
        """The address and the key, if the vendor has all that it needs. The config comes before the environment."""
        service, written = SERVICES[name], getattr(self, name)
        url = written.api_url or next(filter(None, map(variables.get, service.url_from)), service.url)
        own_key = isinstance(written, Keyed) and written.api_key and written.api_key.get_secret_value()
        key = own_key or variables.get(service.key or "", "")
        usable = url and WEB_ADDRESS.fullmatch(url.strip()) and (key or not service.key)
        return (url.strip().rstrip("/"), key.strip()) if url and usable else None

    @property
    def secrets(self) -> list[str]:
        vendors = dict(self).values()
        keys = [each.api_key.get_secret_value() for each in vendors if isinstance(each, Keyed) and each.api_key]
        return keys + [password for each in vendors for password in passwords_in(each.api_url or "")]


class BuiltInToolKeys(Settings):
    workspace: RelativePath | None = None
    """The only folder that the file tools and the shell work in."""
    allow_hosts: Many[Annotated[str, AfterValidator(_host)]] = ()
    """Private hosts that tools may reach, on any port."""
    shell_env: dict[VariableName, str | None] = {}
    """Variables for every shell command."""
    sandbox: SandboxMode = "auto"
    """Whether shell commands are sandboxed. `auto` does so where it works."""
    browser: Annotated[RelativePath, AfterValidator(_program)] | None = None
    """The path of Chromium or Chrome. Unset, it is looked for."""
    vendors: Vendors = Vendors()
    """The services behind the search, media and speech tools."""


def builtin_tool_faults(keys: BuiltInToolKeys, data_dir: Path) -> Findings:
    if keys.workspace:
        root = os.path.realpath(keys.workspace)
        if Path(root).is_relative_to(os.path.realpath(data_dir)):
            yield ("tools", "workspace"), "no tool may reach `data_dir`. Name a folder outside it"
        elif os.path.lexists(root) and not os.path.isdir(root):  # noqa: PTH112 (Path's own can raise)
            yield ("tools", "workspace"), "this is not a folder. Name one, and it is made if it is missing"
    elif keys.shell_env:
        yield ("tools", "shell_env"), "there is no shell without a workspace. Set `tools.workspace`, or remove this"
