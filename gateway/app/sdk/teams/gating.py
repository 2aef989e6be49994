"""A team's `before_tool`, made a rule of each member's own guard."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from gateway.app.sdk.agents import Agent, Session
from gateway.app.sdk.options.settings import Gates, Hitl
from gateway.app.sdk.teams.options import AGENCY, Member, TeamOptions
from gateway.core.errors import ConfigError


def gated_team(team: TeamOptions, patterns: Sequence[str]) -> TeamOptions:
    members = {name: _gated(name, member, patterns) for name, member in team.members.items()}
    return replace(team, members=members, gated=(*team.gated, *patterns))


def gated_agent(agent: Agent, patterns: Sequence[str]) -> Agent:
    """An agent's rules never change, so one that needs more is copied."""
    if not (missing := _missing(agent, patterns)):
        return agent
    hitl = agent.setup.hitl or Hitl(handler=lambda _: False)  # the team's decides in its place
    gates = hitl.approvals.model_copy(update={"before_tool": (*hitl.approvals.before_tool, *missing)})
    return Agent(agent.setup.surface, agent.options | {"hitl": hitl.model_copy(update={"approvals": gates})})


def _gated(name: str, member: Member, patterns: Sequence[str]) -> Member:
    if isinstance(member, TeamOptions):
        return gated_team(member, patterns)
    if not isinstance(member, Session):
        return gated_agent(member, patterns)
    if missing := _missing(member.agent, patterns):
        advice = f"Add `{missing[0]}` to `before_tool` in that agent's own `hitl`"
        raise ConfigError(f"{AGENCY}: `{name}` is seated as itself, so the team cannot add to its rules. {advice}.")
    return member


def _missing(agent: Agent, patterns: Sequence[str]) -> list[str]:
    own = (agent.setup.hitl.approvals if agent.setup.hitl else Gates()).before_tool
    return [each for each in patterns if each not in own and any(fnmatchcase(tool, each) for tool in agent.seed.tools)]
