"""The `seedgate` command. Exit 0 is success, 1 a failed check or action, and 2 bad usage or configuration."""

import logging
import sys

import typer

from gateway.basics.errors import ActionError, ConfigError
from seedgate.cli import (
    access,
    approvals,
    audit,
    backup,
    chat,
    emergent,
    explain,
    flags,
    importing,
    memory,
    outbox,
    pausing,
    people,
    posts,
    project,
    schedules,
    serve,
    skills,
    status,
    tools,
    usage,
)
from seedgate.cli.output import SECRETS, start_logging
from seedgate.cli.registry import Commands

app = typer.Typer(
    name="seedgate",
    help="AI agents in a team's Slack, Discord and Telegram, with people in charge of what they do.",
    epilog="Example: seedgate init && seedgate run",
    cls=Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _group() -> None:
    """Without a callback, Typer would refuse an app that has registered no command."""


for command in (project.init, serve.run, project.check, status.status, explain.explain, usage.usage):
    app.command()(command)
for command in (pausing.pause, pausing.resume):
    app.command()(command)
app.command("import")(importing.import_)
for group in (
    chat.app,
    approvals.app,
    audit.app,
    access.app,
    flags.app,
    outbox.app,
    tools.app,
    skills.app,
    emergent.app,
    schedules.app,
    posts.app,
    memory.app,
    people.app,
    backup.app,
):
    app.add_typer(group, no_args_is_help=True)


def main() -> None:
    start_logging()
    try:
        app(prog_name="seedgate")
    except (ConfigError, ActionError) as error:
        print(SECRETS.mask(str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError) else 1)
    except Exception:
        logging.exception("Seedgate failed unexpectedly")  # the log masks secrets, and Python's own traceback does not
        sys.exit(1)
