"""The options that commands share, and how they reach a project and its data.

The store is half of a command's start, so it is imported only by those that open it.
"""

import contextlib
import os
from collections.abc import AsyncIterator, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.config.inline import InlineConfig
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.clock import Clock, iso, parse_duration
from gateway.core.errors import ConfigError
from gateway.core.people import OPERATOR, Actor, is_role
from gateway.features.registry import load, metadata
from seedgate.cli.output import SECRETS

if TYPE_CHECKING:
    from gateway.runtime.context import TurnContext
    from gateway.storage.db.store import Store

DEFAULT_CONFIG = Path("gateway.yaml")
_MISNAMED = ("gateway.yml", "gateway.yaml.txt", "Gateway.yaml")

Config = Annotated[Path | None, typer.Option("-c", "--config", help="The gateway's file. By default, gateway.yaml.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Since = Annotated[str | None, typer.Option(help="A duration such as 24h, or a date and time.")]
AsPerson = Annotated[
    str | None, typer.Option("--as", metavar="PERSON", help="A name from `people`, or account:user:ID.")
]


def clock() -> Clock:
    """Every command tells the time by this."""
    return Clock()


def load_project(config: Path | None, offline: bool = False, checks_models: bool = False) -> Project:
    """`offline`, the tokens and keys need not be set. `checks_models` is for commands that call or examine them."""
    if config is None and not DEFAULT_CONFIG.exists():
        advice = misplaced_config() or "Name one with -c, or write one with `seedgate init`."
        raise ConfigError(f"There is no gateway.yaml here. {advice}")
    project = load(config or DEFAULT_CONFIG, given=InlineConfig(offline=offline, checks_models=checks_models))
    SECRETS.add(project.secrets)
    return project


def misnamed_config() -> Path | None:
    """The file as an editor or a habit may have named it."""
    return next(filter(Path.is_file, map(Path, _MISNAMED)), None)


def misplaced_config() -> str | None:
    """What to do, if the file is close by."""
    if file := misnamed_config():
        return f"Rename {file}, or name it with -c."
    above = [Path(*[".."] * levels, DEFAULT_CONFIG) for levels in (1, 2)]
    with contextlib.suppress(OSError):
        if found := [file for file in above if file.is_file()] or sorted(Path().glob(f"[!.]*/{DEFAULT_CONFIG}")):
            folders = " and in ".join(f"{file.parent}/" for file in found[:3])
            return f"There is one in {folders}, so go there first."
    return None


@contextlib.contextmanager
def open_store(project: Project, writes: bool = False) -> Iterator["Store"]:
    """A project that has never run reads as empty, and is left without a data folder."""
    from gateway.storage import project_data

    if project_data.exists(project):
        with project_data.opened(project, clock(), writes) as data:
            yield data.store
    else:
        with contextlib.closing(project_data.empty(clock(), metadata())) as store:
            yield store


@contextlib.asynccontextmanager
async def open_context(project: Project, seed: str, person: str | None = None) -> AsyncIterator["TurnContext"]:
    """For a command that needs models or parts. It is set in that person's DM, or else in the seed's console room."""
    from gateway.core.places import place_of
    from gateway.runtime.context import TurnContext
    from gateway.runtime.factory import open_offline_runtime

    actor, known = actor_named(project, person), project.seed(seed)
    address = Address(actor.account, f"user:{actor.user}" if person else known.id)
    os.environ.update(project.variables)  # litellm looks there for its keys
    async with open_offline_runtime(project, SECRETS, clock()) as runtime:
        yield TurnContext(runtime, known, address, place_of(address), actor)


def actor_named(project: Project, person: str | None) -> Actor:
    if person is None:
        return OPERATOR
    try:
        known = project.names.person(person)
    except ValueError as error:
        cause = str(error)
        raise ConfigError(cause[0].upper() + cause[1:] + ("" if cause.endswith((".", "?")) else ".")) from None
    if is_role(known):
        raise ConfigError(f"`{person}` is a role. Name one person.")
    return project.people.actor(known)


def moment(project: Project, written: str) -> str:
    """`--since`, as the audit chain writes times."""
    now = clock().now()
    with contextlib.suppress(ValueError):
        time = datetime.fromisoformat(written)
        return iso(time.replace(tzinfo=time.tzinfo or project.local_time(now).tzinfo).timestamp())
    with contextlib.suppress(ValueError):
        return iso(now - parse_duration(written))
    raise ConfigError(f"--since: `{written}` is no time. Write one such as 24h, 2027-01-04 or 2027-01-04T09:00.")
