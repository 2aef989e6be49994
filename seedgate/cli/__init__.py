"""The `seedgate` command. Exit 0 is success, 1 a failed check or action, and 2 bad usage or configuration."""

import logging
import sys
import traceback
from typing import Annotated

import typer

from gateway.core.errors import ActionError, ConfigError
from gateway.core.secrets import storable
from seedgate.cli.output import SECRETS, start_logging
from seedgate.cli.registry import Commands

app = typer.Typer(
    name="seedgate",
    help="AI agents in a team's Slack, Discord, Telegram and Matrix, with people in charge of what they do.",
    epilog="Example: seedgate init && seedgate run",
    cls=Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"seedgate {version('seedgate')}")
        raise typer.Exit


@app.callback()
def _group(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Options that come before any command."""


def main() -> None:
    start_logging()
    try:
        app(prog_name="seedgate")
    except (ConfigError, ActionError) as error:
        print(SECRETS.mask(str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError) else 1)
    except Exception as error:
        if isinstance(error, UnicodeEncodeError) and any(storable(word) != word for word in sys.argv[1:]):
            print("An argument is not UTF-8 text. Type it again, and check the terminal's encoding.", file=sys.stderr)
            sys.exit(2)
        # Through the log, which masks secrets, but as text, since the log would leave out the exception's words.
        logging.error("Seedgate failed unexpectedly\n%s", traceback.format_exc().rstrip())
        sys.exit(1)
