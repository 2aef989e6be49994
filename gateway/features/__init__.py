"""What seeds can do beyond the loop: one package for each feature, with its declaration as `FEATURE`.

Every command reads the declarations, so they refer to code as `module:name`, from the feature's package. That code is
imported only when it is needed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, NamedTuple

from gateway.config.built_ins import BuiltIn


class Keep(NamedTuple):
    """The decision to leave a table's rows as they are."""

    because: str


class Delete(NamedTuple):
    """The decision to delete rows: those with the person in `column`, those older by it, or after a restore all."""

    column: str = ""


NO_OPEN_WORK = Keep("nothing in it waits to be done")


@dataclass(frozen=True)
class Table:
    """A class in the feature's `tables` module, and what becomes of its rows. If it has a `person`, it is exported."""

    name: str
    erase: Keep | Delete | str  # (Subject, Project, now) -> list[BatchUpdate]
    expire: Keep | Delete | str  # (before) -> BatchUpdate, for `retention`
    restore: Keep | Delete | str  # (Tx), to end the work that was open in a backup
    rewind: str | None = None  # (Tx, Project), after the clock was set back
    past_times: Sequence[str] = ()  # columns that are then brought back to the present
    cleared_by_new: bool = False  # `/new` deletes the rows of its `conversation`
    starts_turns: bool = False  # it is erased before the person's turns are


def impersonal(name: str, holds: str, past_times: Sequence[str] = (), cleared_by_new: bool = False) -> Table:
    """A table with nobody's text and no open work."""
    return Table(name, Keep(holds), Keep(holds), NO_OPEN_WORK, past_times=past_times, cleared_by_new=cleared_by_new)


class Middleware(NamedTuple):
    """A change to a turn's agent, such as a context source. The lowest `order` goes first. A trace shows `name`."""

    order: int
    name: str
    apply: str  # (TurnContext, Agent) -> Agent


class ChatCommand(NamedTuple):
    """A command in chat, for people whom the seed there admits. It also runs where no seed answers."""

    description: str
    is_offered: str  # (Project, Seed) -> bool
    run: str  # (Tx, Project, Seed | None, account, Command, Actor) -> Markdown, or a Notice


@dataclass(frozen=True)
class Feature:
    """All that one package adds to the gateway."""

    package: str
    built_ins: Sequence[BuiltIn] = ()
    tables: Sequence[Table] = ()
    middleware: Sequence[Middleware] = ()
    commands: Mapping[str, ChatCommand] = field(default_factory=dict)
    triggers: Mapping[str, str] = field(default_factory=dict)  # a RunTrigger class for each kind of run
    toolset: str | None = None  # async (TurnContext, tools) -> the tools that may be called just now
    after_turn: str | None = None  # async (TurnContext, Turn), before the conversation's next turn
    status: str | None = None  # (Tx, Project, Seed, conversation) -> lines for `/status`
    on_resume: str | None = None  # (Tx, seed's id), when a pause ends
    on_start: str | None = None  # async (Services), before the first turn
    jobs: Mapping[str, float] = field(default_factory=dict)  # async (Services), each every so many seconds

    def load(self, reference: str) -> Any:
        return resolve_name(f"{self.package}.{reference}")
