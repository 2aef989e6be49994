"""`agency()` and `session_seat()`."""

import inspect
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal, get_args

from channels.fields import without_none
from gateway.app.sdk.agents import Agent, Session
from gateway.app.sdk.factories import agent
from gateway.app.sdk.hitl_callback import Handler
from gateway.app.sdk.options.models import MODEL_OPTIONS
from gateway.app.sdk.options.outputs import Shape
from gateway.app.sdk.options.project import tools_of
from gateway.app.sdk.options.settings import read
from gateway.app.sdk.options.signatures import Keys, Model, Tools
from gateway.app.sdk.teams.agencies import Agency
from gateway.app.sdk.teams.gating import gated_team
from gateway.app.sdk.teams.options import (
    AGENCY,
    Callback,
    Member,
    Panel,
    Specialists,
    TeamControls,
    TeamHitl,
    TeamOptions,
)
from gateway.app.sdk.teams.results import EventName
from gateway.core.errors import ConfigError
from gateway.core.settings import Many, Settings, suggest
from gateway.features.teams.plans import (
    USUAL_ROUNDS,
    BadPlan,
    Plan,
    Quorum,
    Seat,
    Strategy,
    delegation_name,
    strategy_of,
)

Entry = Agent | Session | Agency | Mapping[str, Any]

_MODEL_KEYS = ("model", *MODEL_OPTIONS, "fallback_providers", "policy_tier")
SAFEGUARDS = ("security", "permissions", "guardrails", "rules", "on_before_tool_execution")
MOST_ROUNDS = 100
_NEEDS: Mapping[str, tuple[Strategy, ...]] = {
    "max_rounds": ("debate", "review-loop"),
    "quorum": ("parallel", "panel"),
    "panel": ("panel",),
    "chair": ("panel",),
    "emergent": ("hierarchical",),
}
_LEAD_KEYS = (*_MODEL_KEYS, "security", "guardrails", "observability", "usage_ledger", "on_fallback")


def agency(
    agents: Mapping[str, Entry],
    *,
    strategy: Strategy | None = None,
    model: Model | None = None,
    instructions: str | None = None,
    runtime: Literal["gmi"] | None = None,
    tools: Tools | None = None,
    max_rounds: int | None = None,
    quorum: Keys | None = None,
    panel: Keys | None = None,
    chair: bool | Keys | None = None,
    emergent: bool | Keys | None = None,
    hitl: Handler | Keys | None = None,
    controls: Keys | None = None,
    on: Mapping[EventName, Callback] | None = None,
    output: Any = None,
    **shared: Any,
) -> Agency:
    """A team. Its members share only what its strategy passes between them.

    Args:
        agents: By name: a mapping of `agent()`'s options, an agent, a `session_seat()` or another team. A mapping may
            add `description` and `depends_on`, and with those, give one of the others as its `agent`.
        strategy: By default `sequential`, or `graph` if any member has `depends_on`.
        model: The manager, merger or chair, and the model of a member that names none.
        instructions: For the manager, merger or chair.
        runtime: "gmi" makes a GMI of each member that is a mapping.
        tools: For each member that is a mapping, besides its own.
        max_rounds: Of a `debate` or a `review-loop`: 3 by default.
        quorum: `min_agents`, `min_providers`, `min_vendors` and `on_shortfall`.
        panel: `concurrency`, `seat_deadline_ms`, `chair_deadline_ms` and `min_chars`.
        chair: False gives a panel's answers under their names. A mapping is the chair's own options.
        emergent: Lets a manager call `spawn_specialist`.
        hitl: Decides for every member. Its `approvals` may add `before_agent` and `before_return`.
        controls: Limits on a call of the whole team, which may add `max_agent_calls` and `max_emergent_agents`.
        on: Callbacks by the name of their event. Each gets a `TeamEvent`.
        **shared: Other options of `agent()`, for each member that is a mapping.

    Raises:
        ConfigError: An option is wrong, or has no use in this team.
    """
    if not isinstance(agents, Mapping):
        raise ConfigError(f'{AGENCY}: give the members by name, as in {{"writer": {{"instructions": "…"}}}}.')
    _check_options(shared, AGENCY)
    shared = without_none({**shared, "model": model, "runtime": runtime, "tools": tools})
    roster = {name: _member(name, entry, shared) for name, entry in agents.items()}
    specialists = read(Specialists, emergent, "emergent", AGENCY)
    special = {"max_rounds": max_rounds, "quorum": quorum, "panel": panel, "chair": chair, "emergent": specialists}
    plan = _plan(strategy, {name: seat for name, (seat, _) in roster.items()}, without_none(special))
    reviewer = hitl if isinstance(hitl, Mapping | None) else {"handler": hitl}
    team_options = TeamOptions(
        plan,
        {name: member for name, (_, member) in roster.items()},
        _lead(plan, shared, instructions, chair),
        shared,
        read(TeamControls, controls, "controls", AGENCY) or TeamControls(),
        read(Panel, panel, "panel", AGENCY) or Panel(),
        specialists,
        read(TeamHitl, reviewer, "hitl", AGENCY),
        _callbacks(on or {}),
        Shape(output) if output else None,
    )
    _check_uses(team_options, all(map(_is_built, agents.values())))
    made = [member for name, member in team_options.members.items() if not _is_built(agents[name])]
    given = [each for each in team_options.agents() if each not in made]
    gated = gated_team(
        team_options, [*team_options.gates.before_tool, *["forge_tool"] * team_options.gates.before_emergent]
    )
    return Agency(gated, [each for each in gated.agents() if each not in given])


def session_seat(agent: Agent, session_id: str | None = None, *, user_id: str | None = None) -> Session:
    """Seats an agent as itself, in one of its sessions, whose history and memory it reads and adds to."""
    if not isinstance(agent, Agent):
        raise ConfigError(f"session_seat() takes what gmi() or agent() made, and not a {type(agent).__name__}.")
    return agent.session(session_id, user_id=user_id)


def _plan(written: object, seats: Mapping[str, Seat], special: Keys) -> Plan:
    rounds = special.get("max_rounds", USUAL_ROUNDS)
    try:
        strategy = strategy_of(written, seats)
        for option in special:
            if strategy not in _NEEDS[option]:
                raise BadPlan(f"`{option}` is for the strategy {' or '.join(_NEEDS[option])}, and not {strategy}")
        if type(rounds) is not int or not 1 <= rounds <= MOST_ROUNDS:
            raise BadPlan(f"`max_rounds` is {rounds!r}. Write a whole number from 1 to {MOST_ROUNDS}")
        quorum = read(Quorum, special.get("quorum"), "quorum", AGENCY) or Quorum()
        return Plan(strategy, seats, rounds, quorum, special.get("chair") is not False)
    except BadPlan as error:
        raise ConfigError(f"{AGENCY}: {error}") from None


def _lead(plan: Plan, shared: Keys, instructions: str | None, chair: object) -> Keys:
    """It is made anew for each call, and once here, so that a fault shows now."""
    if not isinstance(chair, Mapping | bool | None):
        raise ConfigError(f"{AGENCY}: `chair` takes False, or a mapping such as {{'model': …}}.")
    own = dict(chair) if isinstance(chair, Mapping) else {}
    for option in own.keys() - {*_LEAD_KEYS, "instructions"}:
        raise ConfigError(f"{AGENCY}: a `chair` has no option `{option}`. Give it a `model` or `instructions`.")
    if instructions and (plan.strategy in ("sequential", "review-loop", "graph") or not plan.chair):
        raise ConfigError(f"{AGENCY}: `instructions` is for a manager, merger or chair, and this team has none.")
    taken = set(_LEAD_KEYS) - set(_MODEL_KEYS if own.get("model") or own.get("provider") else ())
    options = {key: value for key, value in shared.items() if key in taken}
    options |= {"instructions": instructions, "max_steps": 10 + 2 * len(plan.seats), **own}
    try:
        agent(**options)
    except ConfigError as error:
        raise ConfigError(f"{AGENCY}: {error}") from None
    return options


def _callbacks(on: Mapping[EventName, Callback]) -> Mapping[EventName, Callback]:
    if not (isinstance(on, Mapping) and all(map(callable, on.values()))):
        raise ConfigError(f"{AGENCY}: `on` takes functions by the names of their events.")
    for name in on.keys() - get_args(EventName):
        raise ConfigError(f"{AGENCY}: there is no event `{name}`. {suggest(str(name), get_args(EventName), 'events')}")
    return dict(on)


def _check_uses(team_options: TeamOptions, all_given: bool) -> None:
    gates, spawns = team_options.gates, bool(team_options.specialists)
    for option in team_options.shared.keys() - _LEAD_KEYS if all_given and not spawns else ():
        raise ConfigError(f"{AGENCY}: `{option}` is for members that are mappings, and all of these are built.")
    if team_options.controls.max_emergent_agents and not spawns:
        raise ConfigError(f"{AGENCY}: `controls.max_emergent_agents` needs `emergent`.")
    agents = {*team_options.agents(), *([agent(**team_options.shared)] if spawns else ())}
    exports = [each.setup.provenance.export for each in agents if each.setup.provenance]
    for file in {each for each in exports if each and exports.count(each) > 1}:
        raise ConfigError(f"{AGENCY}: each member has a chain of its own, so two cannot export `provenance` to {file}.")
    tools = {name for each in agents for name in each.seed.tools}
    if team_options.plan.strategy == "hierarchical":
        tools |= {*map(delegation_name, team_options.members), *["spawn_specialist"] * spawns}
    for pattern in gates.before_tool:
        _require_known(pattern, tools, "hitl.approvals.before_tool", "tools")
    for pattern in () if spawns else gates.before_agent:
        _require_known(pattern, team_options.members, "hitl.approvals.before_agent", "members")


def _require_known(pattern: str, known: Collection[str], option: str, noun: str) -> None:
    if pattern not in known and not any(fnmatchcase(name, pattern) for name in known):
        hint = suggest(pattern, known, noun)
        raise ConfigError(f"{AGENCY}: `{option}` names `{pattern}`, which is none of its {noun}. {hint}")


class _SeatOptions(Settings):
    description: str = ""
    depends_on: Many[str] = ()


def _check_options(options: Mapping[str, object], where: str) -> None:
    known = inspect.signature(agent).parameters
    for name in options:
        if name not in known:
            hint = suggest(str(name), (*known, *_SeatOptions.model_fields), "options")
            raise ConfigError(f"{where}: there is no option `{name}`. {hint}")


def _member(name: str, entry: Entry, shared: Mapping[str, Any]) -> tuple[Seat, Member]:
    keys = dict(entry) if isinstance(entry, Mapping) else {"agent": entry}
    place = (
        read(_SeatOptions, {key: keys.pop(key, None) for key in _SeatOptions.model_fields}, name, AGENCY)
        or _SeatOptions()
    )
    where = f"{AGENCY}: the member `{name}`"
    member = _built(keys, shared, where) if "agent" in keys else _from_options(keys, shared, where)
    about = member.options.get("instructions", "") if isinstance(member, Agent) else ""
    return Seat(place.description or about[:200], place.depends_on), member


def _is_built(entry: Entry) -> bool:
    return not isinstance(entry, Mapping) or "agent" in entry


def _built(keys: dict[str, Any], shared: Mapping[str, Any], where: str) -> Member:
    member = keys.pop("agent")
    if not isinstance(member, Agent | Session | Agency):
        kinds = "a mapping of agent()'s options, an agent, a session_seat() or an agency()"
        raise ConfigError(f"{where} is a {type(member).__name__}. Give {kinds}.")
    for option in (*keys, *(each for each in SAFEGUARDS if each in shared)):
        raise ConfigError(f"{where} is already built, so `{option}` cannot apply to it. Set that where it is built.")
    return member.team_options if isinstance(member, Agency) else member


def _from_options(own: dict[str, Any], shared: Mapping[str, Any], where: str) -> Agent:
    """One with a model of its own takes nothing of the team's, whose key or address is for another provider."""
    _check_options(own, where)
    has_model = own.get("model") or own.get("provider")
    options = {key: value for key, value in shared.items() if not (has_model and key in _MODEL_KEYS)}
    for option in own.keys() & shared.keys() & set(SAFEGUARDS):
        raise ConfigError(f"{where} and the team both set `{option}`. Keep one of the two.")
    try:
        tools = [*tools_of(shared.get("tools")), *tools_of(own.get("tools"))]
        by_name = {getattr(each, "name", each): each for each in tools}
        return agent(**{**options, **own, "tools": list(by_name.values())})
    except ConfigError as error:
        raise ConfigError(f"{where}: {error}") from None
