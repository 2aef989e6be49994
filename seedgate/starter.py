"""The starter project: `init` writes it to be edited, and `run` serves it when there is no other."""

import logging
from collections.abc import Iterator, Mapping
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from channels import platforms
from gateway.basics.errors import ActionError
from gateway.catalogue import load
from gateway.config.project import Project
from gateway.config.variables import read_environment

log = logging.getLogger(__name__)

BUNDLED_FOLDER = Path(".seedgate", "starter")
ON_PLATFORMS = "seeds/support.yaml"


def write_starter(folder: Path) -> list[Path]:
    """Writes nothing if any of its files is there already."""
    content = _content(read_environment(folder / ".env", []))
    if taken := [name for name in content if (folder / name).exists()]:
        raise ActionError(f"{', '.join(taken)} would be overwritten, so nothing was written. Use an empty folder.")
    return _write(folder, content)


def load_bundled() -> Project:
    """Its data goes where a project from `init` keeps its own, so that one carries on from it."""
    env_file = Path(".env").absolute()
    content = _content(read_environment(env_file, []))
    content["gateway.yaml"] += "data_dir: ..\n"
    _write(BUNDLED_FOLDER, content)
    return load(BUNDLED_FOLDER / "gateway.yaml", env_file)


def _write(folder: Path, content: Mapping[str, str]) -> list[Path]:
    try:
        for name, text in content.items():
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            if not path.exists() or path.read_bytes() != text.encode():  # a running gateway watches these files
                path.write_bytes(text.encode())
    except OSError as error:
        raise ActionError(f"{error.filename or folder} cannot be written: {error.strerror}.") from None
    return [folder / name for name in content]


def _content(variables: Mapping[str, str]) -> dict[str, str]:
    """An account is switched on if its tokens are set, and is left as a comment if not."""
    content = dict(_read(files("seeds") / "starter", ""))
    accounts, channels = ["accounts:"], ["channels:"]
    for name in platforms.BUILT_IN:
        needed = platform.environment if (platform := platforms.find(name)) else {}
        missing = [variable for variable in needed.values() if variable not in variables]
        if 0 < len(missing) < len(needed):
            log.warning("The account `%s` is left off, because %s is not set.", name, " and ".join(missing))
        off = "# " if missing else ""
        accounts += [f"  {off}{name}:", *(f"  {off}  {key}: ${{{variable}}}" for key, variable in needed.items())]
        channels += [f"  {off}- {name}:dm", f"  {off}- {name}:*"]
    content["gateway.yaml"] = content["gateway.yaml"].replace("accounts:", "\n".join(accounts))
    content[ON_PLATFORMS] += "\n".join(channels) + "\n"
    return content


def _read(folder: Traversable, prefix: str) -> Iterator[tuple[str, str]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _read(entry, f"{prefix}{entry.name}/")
        elif entry.name.endswith((".yaml", ".py")):
            yield prefix + entry.name, entry.read_text("utf-8")
