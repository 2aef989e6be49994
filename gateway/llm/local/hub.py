"""Get a model's files from Hugging Face, and put its failures into words."""

import errno
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import HfApi, RepoFile, hf_hub_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError

from gateway.llm.local.errors import LocalModelError

# Best balance of size and quality first.
_QUANTISATIONS = ("q4_k_m", "q5_k_m", "q4_k", "q4_0", "q6_k", "q8_0")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}\.gguf$", re.IGNORECASE)
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES)


class Repository:
    """A repository's files and their sizes, and the folder that they are downloaded into."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        with self._explained("Could not reach Hugging Face for"):
            self._commit = HfApi().model_info(name, timeout=15).sha  # so that all files are of one version
            entries = HfApi().list_repo_tree(name, recursive=True, revision=self._commit)
            self.sizes = {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}

    def download(self, file: str) -> Path:
        with self._explained("The connection broke during the download of"):
            return Path(hf_hub_download(self.name, file, revision=self._commit, local_dir=self.folder))

    def require_room(self, size: int) -> None:
        free = shutil.disk_usage(self.folder).free
        if free < size:
            raise LocalModelError(
                f"{self.name} needs {size / 1e6:,.0f} MB in {self.folder.parent}, and {free / 1e6:,.0f} MB are free. "
                "Make room, or point XDG_CACHE_HOME at another disk."
            )

    @contextmanager
    def _explained(self, network_failure: str) -> Iterator[None]:
        """The library's own messages run to many lines, and may hold a signed address."""
        try:
            yield
        except GatedRepoError as error:
            raise LocalModelError(
                f"{self.name} is gated. Accept its terms on Hugging Face, and set HF_TOKEN."
            ) from error
        except HFValidationError as error:
            raise LocalModelError(f"{self.name} is not a valid repository name. Check its spelling.") from error
        except HfHubHTTPError as error:
            raise LocalModelError(self._refusal(error.response.status_code)) from error
        except Exception as error:  # the transports share no base class
            if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
                raise
            raise LocalModelError(
                f"{network_failure} {self.name} ({type(error).__name__}). "
                "Check the network and start again, or set `model` to one that needs no download."
            ) from error

    def _refusal(self, status: int) -> str:
        if status in (401, 403, 404):
            return (
                f"Hugging Face has no {self.name} that you may read (HTTP {status}). "
                "Check the name, and set HF_TOKEN if it is private."
            )
        return f"Hugging Face answered HTTP {status} for {self.name}. Start again in a few minutes."


def whole_models(files: Iterable[str]) -> list[str]:
    """The GGUF files that can be run on their own."""
    return [file for file in files if file.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(file)]


def pick_gguf(sizes: dict[str, int]) -> str | None:
    """The preferred quantisation, or failing that the smallest file."""

    def rank(file: str) -> tuple[int, int]:
        places = (place for place, name in enumerate(_QUANTISATIONS) if name in file.lower())
        return next(places, len(_QUANTISATIONS)), sizes[file]

    return min(whole_models(sizes), key=rank, default=None)
