"""The capability contract: each option is enforced on a surface, or refused there at construction.

`python -m gateway.app.sdk.options.contract` prints the table that the manual shows.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from gateway.core.errors import ConfigError
from gateway.core.settings import suggest


class Surface(StrEnum):
    """An entry point of the library."""

    GENERATION = "generate_text()"
    AGENT = "agent()"
    GMI = "gmi()"
    GATEWAY = "Gateway"


class Term(NamedTuple):
    """One option of the capability contract.

    `seed_key` is where a Gateway's seeds write it, if it is no argument there. `needs` is why it is `refused`.
    """

    effect: str
    seed_key: str | None = None
    refused: tuple[Surface, ...] = ()
    needs: str = ""


_ONE_CALL, _PLAIN, _GMI = Surface.GENERATION, Surface.AGENT, Surface.GMI

CONTRACT: Mapping[str, Term] = {
    "tools": Term("Functions that the model may call, through the guard"),
    "memory": Term("Recall across a user's sessions", "memory", (_ONE_CALL,), "something that outlasts the call"),
    "rag": Term("Passages from files join the prompt", "knowledge"),
    "discovery": Term("Only the tools that suit the request are offered", "discovery"),
    "guardrails": Term("Checks on the message and the answer"),
    "security": Term("A level, with its classifier, auditor, default tier and triggers", "security"),
    "permissions": Term("What tools may need: network, files and shell", "security.permissions"),
    "hitl": Term("Decides Tier 3 calls"),
    "emergent": Term("The model may forge tools", "emergent"),
    "voice": Term("A voice note is transcribed, and answered aloud", "voice"),
    "channels": Term("Answers on chat platforms", "channels", (_ONE_CALL, _PLAIN, _GMI), "accounts"),
    "output": Term("The answer is validated against a type"),
    "provenance": Term("The turn's signed audit entries come with the answer"),
    "observability": Term("Logs, a trace, OpenTelemetry spans and the usage ledger"),
    "controls": Term("Limits on tokens, cost, time and steps"),
    "agencies": Term("The model may launch a team", "agencies", (_ONE_CALL, _PLAIN), "a mind to lead the team"),
}


def switched(value: object) -> object:
    """An option without the reference's `enabled`: False if that is off, and True if it was all there is."""
    if not isinstance(value, Mapping) or not isinstance(value.get("enabled"), bool):
        return value
    return value["enabled"] and ({key: item for key, item in value.items() if key != "enabled"} or True)


def check(surface: Surface, options: Mapping[str, object]) -> None:
    """Raises for an option that asks for what the surface cannot do. One that is switched off asks for nothing."""
    for name, term in CONTRACT.items():
        value = switched(options.get(name))
        if name == "agencies" and isinstance(value, Mapping):
            value = value.get("launch")
        if value and surface in term.refused:
            *others, last = (each for each in Surface if each not in term.refused)
            use = f"{', '.join(others)} or {last}" if others else last
            raise ConfigError(f"{surface} cannot apply `{name}`, which needs {term.needs}. Use {use}.")


def refuse_misplaced(arguments: Mapping[str, object]) -> None:
    """For arguments that a Gateway does not take, since each of its seeds has its own."""
    for name in arguments:
        if (term := CONTRACT.get(name)) and term.seed_key:
            raise ConfigError(f"On a Gateway, `{name}` belongs to a seed. Write it there, as `{term.seed_key}`.")
        raise ConfigError(f"A Gateway has no option `{name}`. {suggest(name, CONTRACT, 'options')}")


def table() -> str:
    def cell(term: Term, surface: Surface) -> str:
        if surface in term.refused:
            return "refused"
        return f"yes, as a seed's `{term.seed_key}`" if surface is Surface.GATEWAY and term.seed_key else "yes"

    head = ["Option", "Effect", *(f"`{surface}`" for surface in Surface)]
    rows = [[f"`{name}`", term.effect, *(cell(term, each) for each in Surface)] for name, term in CONTRACT.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


if __name__ == "__main__":
    print(table())
