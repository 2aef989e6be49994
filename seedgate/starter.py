"""The starter project: `init` writes it to be edited, and `run` serves it when there is no other."""

import logging
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from channels import platforms
from gateway.config.json_schema import FILES, schema_text
from gateway.config.project import Project
from gateway.config.variables import read_environment
from gateway.core.errors import ActionError
from gateway.features.registry import load

log = logging.getLogger(__name__)

TEMPLATE = Path(__file__).parent.with_name("seeds") / "starter"  # not imported, since a user may have a seeds.py
BUNDLED_FOLDER = Path(".seedgate", "starter")
ON_PLATFORMS = "seeds/support.yaml"
ENV_FILE = ".env"
BARE_VALUE = re.compile(r"[\w.:/+=~@-]+", re.ASCII)  # what needs no quotes there
SCHEMAS = {kind: f"schemas/{kind}.schema.json" for kind in FILES}
IGNORE_FILE, IGNORED = ".gitignore", f"{ENV_FILE}\n.seedgate/\n"


@dataclass(frozen=True)
class Answers:
    """The choices for a new project.

    Without `platforms`, those whose tokens are set are switched on. `secrets` are by variable.
    """

    model: str | None = None
    timezone: str | None = None
    platforms: Collection[str] | None = None
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)


def refuse_if_taken(folder: Path) -> None:
    names = [*_template(), *SCHEMAS.values()]
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise ActionError(f"{', '.join(taken)} would be overwritten, so nothing was written. Use an empty folder.")


def write_starter(folder: Path, answers: Answers | None = None) -> list[Path]:
    """Writes nothing if any of its files is there already."""
    answers = answers or Answers()
    refuse_if_taken(folder)
    content = _content(read_environment(folder / ENV_FILE, []) | dict(answers.secrets), answers.platforms)
    content["gateway.yaml"] = _answered(content["gateway.yaml"], answers)
    content = {name: _schema_line(name) + text for name, text in content.items()}
    content |= {name: schema_text(kind) for kind, name in SCHEMAS.items()}
    if not os.path.lexists(folder / IGNORE_FILE):
        content[IGNORE_FILE] = IGNORED
    if not answers.secrets:
        return _write(folder, content)
    return [_write_secrets(folder / ENV_FILE, answers.secrets), *_write(folder, content)]


def load_bundled() -> Project:
    """Its data goes where a project from `init` keeps its own, so that one carries on from it."""
    env_file = Path(ENV_FILE).absolute()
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


def _write_secrets(file: Path, secrets: Mapping[str, str]) -> Path:
    """It is its owner's alone from the moment that it exists."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as opened:
            opened.writelines(f"{variable}={_quoted(value)}\n" for variable, value in secrets.items())
    except OSError as error:
        raise ActionError(f"{file} cannot be written: {error.strerror}.") from None
    return file


def _quoted(value: str) -> str:
    return value if BARE_VALUE.fullmatch(value) else "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"


def _answered(gateway: str, answers: Answers) -> str:
    model = f"model: {answers.model}" if answers.model else r"\g<0>"
    zone = f"\n\ntimezone: {answers.timezone}  # for schedules, and the time that models are told"
    return re.sub(r"(?m)^# model: .*", model + (zone if answers.timezone else ""), gateway)


def _schema_line(name: str) -> str:
    """The comment by which an editor's YAML language server finds the schema."""
    schema = SCHEMAS["gateway"] if name == "gateway.yaml" else f"../{SCHEMAS['seed']}"
    is_scenario = name.startswith("tests/")
    return f"# yaml-language-server: $schema={schema}\n" if name.endswith(".yaml") and not is_scenario else ""


def _content(variables: Mapping[str, str], wanted: Collection[str] | None = None) -> dict[str, str]:
    """An account is switched on if it is wanted and its tokens are set, and is left as a comment if not."""
    content = _template()
    accounts, channels = ["accounts:"], ["channels:"]
    for name in platforms.BUILT_IN:
        needed = platform.environment if (platform := platforms.find(name)) else {}
        missing = [variable for variable in needed.values() if variable not in variables]
        if 0 < len(missing) < len(needed):
            log.warning("The account `%s` is left off, because %s is not set.", name, " and ".join(missing))
        off = "# " if missing or (wanted is not None and name not in wanted) else ""
        accounts += [f"  {off}{name}:", *(f"  {off}  {key}: ${{{variable}}}" for key, variable in needed.items())]
        channels += [f"  {off}- {name}:dm", f"  {off}- {name}:*"]
    content["gateway.yaml"] = content["gateway.yaml"].replace("accounts:", "\n".join(accounts))
    content[ON_PLATFORMS] += "\n".join(channels) + "\n"
    return content


def _template() -> dict[str, str]:
    files = sorted(file for file in TEMPLATE.rglob("*") if file.suffix in (".yaml", ".py"))
    return {file.relative_to(TEMPLATE).as_posix(): file.read_text("utf-8") for file in files}
