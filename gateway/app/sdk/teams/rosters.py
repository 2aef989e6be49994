"""A roster as a program writes it, made into members."""

import inspect
from collections.abc import Mapping
from typing import Any

from gateway.app.sdk.agents import Agent, Session
from gateway.app.sdk.factories import agent
from gateway.app.sdk.options.models import MODEL_OPTIONS
from gateway.app.sdk.options.project import tools_of
from gateway.app.sdk.options.settings import read
from gateway.app.sdk.teams.agencies import Agency
from gateway.app.sdk.teams.options import AGENCY, Member
from gateway.core.errors import ConfigError
from gateway.core.settings import Many, Settings, suggest
from gateway.features.teams.plans import Seat

Entry = Agent | Session | Agency | Mapping[str, Any]

OF_THE_MODEL = ("model", *MODEL_OPTIONS, "fallback_providers", "policy_tier")
SAFEGUARDS = ("security", "permissions", "guardrails", "rules", "on_before_tool_execution")


class _Place(Settings):
    description: str = ""
    depends_on: Many[str] = ()


def check_options(options: Mapping[str, object], where: str) -> None:
    known = inspect.signature(agent).parameters
    for name in options:
        if name not in known:
            hint = suggest(str(name), (*known, *_Place.model_fields), "options")
            raise ConfigError(f"{where}: there is no option `{name}`. {hint}")


def seated(name: str, entry: Entry, shared: Mapping[str, Any]) -> tuple[Seat, Member]:
    keys = dict(entry) if isinstance(entry, Mapping) else {"agent": entry}
    place = read(_Place, {key: keys.pop(key, None) for key in _Place.model_fields}, name, AGENCY) or _Place()
    where = f"{AGENCY}: the member `{name}`"
    member = _given(keys, shared, where) if "agent" in keys else _made(keys, shared, where)
    about = member.options.get("instructions", "") if isinstance(member, Agent) else ""
    return Seat(place.description or about[:200], place.depends_on), member


def is_given(entry: Entry) -> bool:
    return not isinstance(entry, Mapping) or "agent" in entry


def _given(keys: dict[str, Any], shared: Mapping[str, Any], where: str) -> Member:
    member = keys.pop("agent")
    if not isinstance(member, Agent | Session | Agency):
        kinds = "a mapping of agent()'s options, an agent, a session_seat() or an agency()"
        raise ConfigError(f"{where} is a {type(member).__name__}. Give {kinds}.")
    for option in (*keys, *(each for each in SAFEGUARDS if each in shared)):
        raise ConfigError(f"{where} is already built, so `{option}` cannot apply to it. Set that where it is built.")
    return member.team_options if isinstance(member, Agency) else member


def _made(own: dict[str, Any], shared: Mapping[str, Any], where: str) -> Agent:
    """One with a model of its own takes nothing of the team's, whose key or address is for another provider."""
    check_options(own, where)
    has_model = own.get("model") or own.get("provider")
    options = {key: value for key, value in shared.items() if not (has_model and key in OF_THE_MODEL)}
    for option in own.keys() & shared.keys() & set(SAFEGUARDS):
        raise ConfigError(f"{where} and the team both set `{option}`. Keep one of the two.")
    try:
        tools = [*tools_of(shared.get("tools")), *tools_of(own.get("tools"))]
        by_name = {getattr(each, "name", each): each for each in tools}
        return agent(**{**options, **own, "tools": list(by_name.values())})
    except ConfigError as error:
        raise ConfigError(f"{where}: {error}") from None
