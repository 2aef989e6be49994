"""Where each command is. Its module is imported only when it is run, or when the help lists it."""

from functools import cache
from importlib import import_module
from typing import cast

import typer
from typer.core import TyperCommand, TyperGroup

# A name stands for a function, or for a Typer that holds a group of commands.
COMMANDS = {
    "init": "init:init",
    "run": "serve:run",
    "chat": "chat:chat",
    "check": "check:check",
    "doctor": "doctor:doctor",
    "status": "status:status",
    "explain": "explain:explain",
    "usage": "usage:usage",
    "pause": "pausing:pause",
    "resume": "pausing:resume",
    "import": "importing:import_",
    "schema": "schema:schema",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "approvals": "approvals:app",
    "audit": "audit:app",
    "access": "access:app",
    "flags": "flags:app",
    "outbox": "outbox:app",
    "tools": "tools:app",
    "skills": "skills:app",
    "emergent": "emergent:app",
    "schedules": "schedules:app",
    "posts": "posts:app",
    "memory": "memory:app",
    "people": "people:app",
}
EXAMPLE = "Example:"


@cache
def load(name: str) -> TyperCommand | TyperGroup:
    module, _, attribute = COMMANDS[name].partition(":")
    found = getattr(import_module(f"seedgate.cli.{module}"), attribute)
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name, no_args_is_help=True)
    else:
        holder.command(name)(found)
    command = cast(TyperCommand | TyperGroup, typer.main.get_group(holder).commands[name])
    if isinstance(command, TyperGroup):
        first = next(iter(command.commands.values()))
        command.epilog = first.epilog or "".join((first.help or "").partition(EXAMPLE)[1:])
    return command


class Commands(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: object, cmd_name: str) -> TyperCommand | TyperGroup | None:
        if cmd_name in COMMANDS:
            return load(cmd_name)
        self.commands = {name: TyperCommand(name) for name in COMMANDS}  # where Typer looks for a name to suggest
        return None
