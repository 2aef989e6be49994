"""The child process that puts a model in the cache: whole, or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub.utils.tqdm import disable_progress_bars

from gateway.llm.local.child import work
from gateway.llm.local.convert import DESCRIPTION_FILES, Conversion
from gateway.llm.local.errors import LocalModelError
from gateway.llm.local.header import read_header
from gateway.llm.local.hub import Repository, pick_gguf, whole_models
from gateway.llm.local.source import HubModel


def fetch(source: str) -> str:
    model = HubModel.parse(source)
    try:
        model.path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(model):
            if not model.path.exists():
                _store(model)
    except OSError as error:
        raise LocalModelError(
            f"Cannot write to {model.path.parent} ({error.strerror or 'the disk may be full'}). "
            "Make room there, or point XDG_CACHE_HOME at another folder."
        ) from error
    return str(model.path)


@contextmanager
def _locked(model: HubModel) -> Iterator[None]:
    lock = FileLock(model.path.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _tell(f"Waiting for another process that is fetching {model.repo}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _store(model: HubModel) -> None:
    scratch = model.path.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
    scratch.mkdir()
    try:
        finished = _obtain(Repository(model.repo, scratch), model.file)
        with finished.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could keep the name and lose the contents
        finished.replace(model.path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _obtain(repository: Repository, wanted: str | None) -> Path:
    if wanted and wanted not in whole_models(repository.sizes):
        choices = ", ".join(whole_models(repository.sizes)[:6]) or "none"
        raise LocalModelError(
            f"{repository.name} has no single-file model called {wanted}. Name one that it has: {choices}."
        )
    if file := wanted or pick_gguf(repository.sizes):
        return _download(repository, file)
    try:
        return _convert(repository)
    except (ValueError, KeyError, TypeError) as error:
        reason = f"its description lacks {error}" if isinstance(error, KeyError) else error
        raise LocalModelError(
            f"{repository.name} cannot be converted: {reason}. Name a GGUF repository of that model instead."
        ) from error


def _download(repository: Repository, file: str) -> Path:
    repository.require_room(repository.sizes[file])
    _announce(repository, repository.sizes[file])
    path = repository.download(file)
    try:
        read_header(path)
    except LocalModelError as error:
        raise LocalModelError(f"{file} in {repository.name} is not a GGUF file. Name another model.") from error
    return path


def _convert(repository: Repository) -> Path:
    shards = [file for file in repository.sizes if file.startswith("model") and file.endswith(".safetensors")]
    if not shards:
        raise ValueError("it has neither a single-file GGUF model nor safetensors weights")
    with disable_progress_bars():
        for file in repository.sizes.keys() & DESCRIPTION_FILES:
            repository.download(file)
    conversion = Conversion(repository.folder)
    size = sum(repository.sizes[shard] for shard in shards)
    repository.require_room(size + size * 6 // 10)  # Q8_0 takes a little over half of 16-bit weights
    _announce(repository, size)
    for shard in shards:
        repository.download(shard)
    target = repository.folder / "converted.gguf"
    conversion.write(target)
    return target


def _announce(repository: Repository, size: int) -> None:
    _tell(f"Downloading {repository.name} ({size / 1e6:,.0f} MB) into {repository.folder.parent}. This happens once.")


def _tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    work(fetch)
