"""`init`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, get_args

import typer
from pydantic import SecretStr, TypeAdapter, ValidationError

from channels import platforms
from gateway.config.faults import shown
from gateway.config.schedules import TimeZone
from gateway.config.variables import read_environment
from gateway.llm.client.choice import PROVIDER_MODELS
from seedgate.cli.common import AsJson
from seedgate.cli.output import emit
from seedgate.starter import BARE_VALUE, ENV_FILE, Answers, refuse_if_taken, write_starter

NONE = "none"
_PROVIDERS = {variable.split("_")[0].lower(): variable for variable in PROVIDER_MODELS if "TOGETHERAI" not in variable}


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
    yes: Annotated[bool, typer.Option("-y", "--yes", help="Ask nothing, as without a terminal.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a starter project. At a terminal, it asks a few questions first. It never overwrites a file.

    Example: seedgate init my-team
    """
    answers = Answers()
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and not (yes or as_json):
        refuse_if_taken(folder)  # before anybody types a token
        answers = _Interview(folder).answers()
    written = [shown(path.absolute()) for path in write_starter(folder, answers)]
    steps = "`seedgate check`, `seedgate doctor` and `seedgate run`"
    if not folder.samefile(Path()):
        steps = f"`cd {shlex.quote(str(folder))}`, {steps}"
    emit(written, as_json, f"Wrote {', '.join(written)}.\nEdit them, then run {steps}.")


class _Interview:
    def __init__(self, folder: Path) -> None:
        self._known = read_environment(folder / ENV_FILE, [])
        self._has_env_file = (folder / ENV_FILE).exists()
        self._typed: dict[str, str] = {}

    def answers(self) -> Answers:
        typer.echo(f"Enter takes the answer in brackets. Tokens stay hidden, and go to {ENV_FILE}.\n")
        model, chosen = self._model(), self._platforms()
        return Answers(model, _time_zone(), chosen, self._typed)

    def _model(self) -> str | None:
        found = next((name for name, variable in _PROVIDERS.items() if variable in self._known), NONE)
        typer.echo(f"With `{NONE}`, Seedgate uses a key that is set, else Ollama, else a small embedded model.")
        providers = _choose("Model provider", list(_PROVIDERS), found, several=False)
        variable = _PROVIDERS[providers[0]] if providers else None
        return PROVIDER_MODELS[variable] if variable and self._secret(variable) else None

    def _platforms(self) -> list[str]:
        needs = {name: [*found.environment.values()] for name in platforms.BUILT_IN if (found := platforms.find(name))}
        ready = [name for name, variables in needs.items() if self._known.keys() >= set(variables)]
        chosen = _choose("Chat platforms", list(needs), ", ".join(ready) or NONE, several=True)
        return [name for name in chosen if all(map(self._secret, needs[name]))]

    def _secret(self, variable: str) -> bool:
        """Whether the variable will be set."""
        if variable in self._known:
            typer.echo(f"  {variable} is already set.")
            return True
        if self._has_env_file:
            typer.echo(f"  Your {ENV_FILE} is left as it is. Add {variable} to it, then edit gateway.yaml.")
            return False
        question, is_hidden = f"  {variable} (Enter to skip)", variable not in _plain_variables()
        while typed := typer.prompt(question, "", hide_input=is_hidden, show_default=False).strip():
            if variable.endswith("_PASSWORD") or BARE_VALUE.fullmatch(typed):
                self._typed[variable] = typed
                return True
            typer.echo("  That holds a space, a quote or another stray character. Paste the token alone.")
        return False


def _plain_variables() -> set[str]:
    """Those of the platforms that hold no secret, such as a server's address."""
    return {
        variable
        for platform in filter(None, map(platforms.find, platforms.BUILT_IN))
        for key, variable in platform.environment.items()
        if SecretStr not in (kind := platform.settings.model_fields[key].annotation, *get_args(kind))
    }


def _choose(question: str, options: list[str], default: str, several: bool) -> list[str]:
    while True:
        typed = typer.prompt(f"{question} ({', '.join([*options, NONE])})", default)
        chosen = [word for word in dict.fromkeys(typed.lower().replace(",", " ").split()) if word != NONE]
        if set(chosen) <= set(options) and (several or len(chosen) <= 1):
            return chosen
        typer.echo(f"  Write {'any' if several else 'one'} of the names in the list.")


def _time_zone() -> str:
    while True:
        try:
            return TypeAdapter(TimeZone).validate_python(
                typer.prompt("Time zone, such as Europe/Berlin", "UTC").strip()
            )
        except ValidationError as error:
            typer.echo(f"  {error.errors()[0]['msg'].removeprefix('Value error, ')}")
