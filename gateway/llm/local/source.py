"""What `local/SOURCE` names, and where it is kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from gateway.llm.local.errors import LocalModelError

DEFAULT_SOURCE = "HuggingFaceTB/SmolLM2-360M-Instruct"
EMBEDDED = "openai/local"  # its name in calls, whatever its source

_PART = r"\w[\w.+-]*"  # never `..`, so a name cannot lead out of the cache
_HUB_NAME = re.compile(rf"(?P<repo>{_PART}/{_PART})(?<!\.gguf)(?:/(?P<file>(?:{_PART}/)*{_PART}\.gguf))?", re.ASCII)


@dataclass(frozen=True)
class HubModel:
    """A repository on Hugging Face, or one GGUF file in it."""

    repo: str
    file: str | None

    @classmethod
    def parse(cls, source: str) -> "HubModel":
        match = _HUB_NAME.fullmatch(source)
        if match is None:
            raise LocalModelError(
                f"{source!r} is neither a file nor a repository. After `local/`, write the path of a .gguf file, "
                "OWNER/REPO, or OWNER/REPO/FILE.gguf."
            )
        return cls(match["repo"], match["file"])

    @property
    def path(self) -> Path:
        """Its place in the user's cache. A file appears there only when it is whole."""
        return cache_folder() / (f"{self.repo}/{self.file}" if self.file else f"{self.repo}.gguf")


def cache_folder() -> Path:
    """Where all downloaded models are kept."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (cache if cache.is_absolute() else Path.home() / ".cache") / "seedgate" / "models"
