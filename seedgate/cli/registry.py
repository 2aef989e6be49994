"""Where each command is. Its module is imported only when it is run."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, cast

import typer
from typer.core import TyperCommand, TyperGroup


class Entry(NamedTuple):
    """A command. `place` is `module:name`, of a function or of a Typer that holds a group of commands."""

    place: str
    summary: str


COMMANDS = {
    "init": Entry("init:init", "Write a starter project."),
    "run": Entry("serve:run", "Serve the seeds."),
    "chat": Entry("chat:chat", "Talk to a seed in the terminal."),
    "check": Entry("files:check", "Validate the files."),
    "test": Entry("scenarios:test", "Run the project's scenarios, with no token and no real tool."),
    "doctor": Entry("doctor:doctor", "Try the tokens, channels, models, servers and database."),
    "status": Entry("operations:status", "Show the processes, accounts, queues and paused seeds."),
    "explain": Entry("explain:explain", "Show what the guard would do with a call, and why."),
    "usage": Entry("usage:usage", "Show the tokens and dollars that models have used."),
    "pause": Entry("operations:pause", "Stop a seed at once."),
    "resume": Entry("operations:resume", "Let a paused seed go on."),
    "import": Entry("files:import_", "Turn a Wunderland agent into a seed."),
    "schema": Entry("files:schema", "Print the JSON Schema of gateway.yaml or of a seed."),
    "backup": Entry("operations:backup", "Copy all data into one file."),
    "restore": Entry("operations:restore", "Replace all data with a backup."),
    "approvals": Entry("approvals:app", "List and decide what waits for reviewers."),
    "rules": Entry("rules:app", "Try the rules on past calls, against what reviewers decided."),
    "audit": Entry("audit:app", "Read, export and verify the audit chain."),
    "access": Entry("access:access", "List and revoke the access that reviewers or pairing gave."),
    "flags": Entry("access:flags", "List and clear the tools that reviewers have flagged."),
    "outbox": Entry("operations:outbox", "List, retry and discard what has not been delivered."),
    "tools": Entry("tools:app", "List and search the tools."),
    "mcp": Entry("mcp:app", "Sign in to an MCP server with the shared account, or out."),
    "skills": Entry("files:skills", "List the skills in the gateway's `skills` folders."),
    "emergent": Entry("emergent:app", "List, move and share the tools that seeds have forged."),
    "schedules": Entry("schedules:app", "List, start and pause scheduled posts and reminders."),
    "posts": Entry("posts:app", "Follow autonomous posting, and verify its posts."),
    "memory": Entry("memory:app", "Search a seed's long-term memory, and remove from it."),
    "people": Entry("people:app", "Export or erase what is stored about one person."),
}
EXAMPLE = "Example:"


@cache
def load(name: str) -> TyperCommand | TyperGroup:
    module, _, attribute = COMMANDS[name].place.partition(":")
    found = getattr(import_module(f"seedgate.cli.{module}"), attribute)
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name, help=COMMANDS[name].summary, no_args_is_help=True)
    else:
        holder.command(name)(found)
    command = cast(TyperCommand | TyperGroup, typer.main.get_group(holder).commands[name])
    if isinstance(command, TyperGroup):
        first = next(iter(command.commands.values()))
        command.epilog = "".join((first.help or "").partition(EXAMPLE)[1:])
    return command


class Commands(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: object, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    def get_command(self, ctx: object, cmd_name: str) -> TyperCommand | TyperGroup | None:
        if cmd_name in COMMANDS:
            return load(cmd_name)
        self.commands = {name: TyperCommand(name) for name in COMMANDS}  # where Typer looks for a name to suggest
        return None
