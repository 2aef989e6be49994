"""A team, as a program holds it, and one call of it from its prompt to its answer."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from operator import itemgetter
from typing import Any, Self

from gateway.app.sdk.agents import Agent
from gateway.app.sdk.options.outputs import Shape
from gateway.app.sdk.results import FinishReason, Hop
from gateway.app.sdk.streams import Listener, Part, TextStream
from gateway.app.sdk.teams.members import AgentRoster
from gateway.app.sdk.teams.options import TeamOptions
from gateway.app.sdk.teams.results import QuorumError, TeamAnswer
from gateway.app.sdk.teams.supervision import MemberRun, TeamSupervisor
from gateway.core.errors import ConfigError
from gateway.features.teams.roster import Failed, LimitReached, Shortfall, Utterance
from gateway.features.teams.strategies import Team
from gateway.llm.client.pool import load_sdks
from gateway.storage.db.transaction import new_id

RESTATER = "You are given a team's answer. Restate it in the form that is asked for, and add nothing."


class Agency:
    """A team of agents. Made by `agency()`. It keeps nothing from one call to the next, so calls may overlap."""

    def __init__(self, team_options: TeamOptions, own: Sequence[Agent]) -> None:
        self.team_options, self._own = team_options, own

    async def generate(self, prompt: str, *, output: Any = None) -> TeamAnswer:
        """Have the team work on one goal. Cancelling the call cancels its members.

        Raises:
            QuorumError: Too few members of a `parallel` team or a `panel` answered.
            LimitError: It reached one of its `controls`, and `on_limit_reached` is `error`.
            ApprovalTimeout: `hitl` did not decide in time, and its `on_timeout` is `error`.
        """
        return await self._call(prompt, output, None)

    def stream(self, prompt: str, *, output: Any = None) -> TextStream:
        """The members' tool calls as they happen, in `full_stream`, and then the team's answer in one piece."""
        return TextStream(lambda listener: self._call(prompt, output, listener))

    async def close(self) -> None:
        """Close the members that the team made. Those that it was given stay open."""
        for agent in self._own:
            await agent.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _call(self, prompt: str, output: Any, listener: Listener | None) -> TeamAnswer:
        if not (isinstance(prompt, str) and prompt.strip()):
            raise ConfigError("The message is empty, or is no text. Give a string with something in it.")
        team_options = replace(self.team_options, shape=Shape(output)) if output else self.team_options
        for setup in (agent.setup for agent in team_options.agents() if not agent.setup.callback):
            await load_sdks(*(seed.settings.model for seed in setup.project.seeds.values()))  # before the deadline runs
        return await run_team(team_options, Utterance(prompt), None, listener)


async def run_team(
    options: TeamOptions, goal: Utterance, within: MemberRun | None, listener: Listener | None = None
) -> TeamAnswer:
    supervisor = TeamSupervisor(options, goal.text, within, within.team.listener if within else listener)
    async with AsyncExitStack() as made:
        roster = AgentRoster(supervisor, made, run_team)
        said, reason = await _run_in_time(supervisor, roster, goal)
    supervisor.must_stop()
    await supervisor.announce_limits()
    _raise_halt(supervisor)
    if options.gates.before_return and reason != "error" and said.text:
        said, reason = await _gate_return(supervisor, said, reason)
    if listener and said.text:
        listener(Part("text", said.text))
    model = Hop.of(said.model, ok=True)
    return TeamAnswer(
        id=new_id(16),
        text=said.text,
        finish_reason=reason,
        tool_calls=tuple(each for call in roster.calls for each in call.tool_calls),
        usage=supervisor.meter.usage,
        provider=model.provider,
        model=model.model,
        output=options.shape.parse(said.text) if options.shape and reason == "stop" else None,
        untrusted=goal.untrusted or any(answer.untrusted for answer in roster.answers),
        files=tuple(file for answer in roster.answers for file in answer.files),
        trace=tuple(sorted((event for answer in roster.answers for event in answer.trace), key=itemgetter("at"))),
        agent_calls=tuple(roster.calls),
        approved=reason == "stop" and not said.objection if options.plan.strategy == "review-loop" else None,
        feedback=said.objection,
    )


async def _run_in_time(
    supervisor: TeamSupervisor, roster: AgentRoster, goal: Utterance
) -> tuple[Utterance, FinishReason]:
    """At a limit, the text is that of the last member that had one."""
    try:
        async with supervisor.in_time():
            return await _run_strategy(supervisor.options, roster, goal), "stop"
    except Shortfall as shortfall:
        raise QuorumError(str(shortfall), tuple(roster.calls)) from None
    except Failed as failure:
        return Utterance(str(failure)), "error"
    except LimitReached:
        pass
    return Utterance(next((call.output for call in reversed(roster.calls) if call.status == "ok"), "")), "limit"


async def _run_strategy(options: TeamOptions, roster: AgentRoster, goal: Utterance) -> Utterance:
    said = await Team(options.plan, roster, goal, roster.spawn if options.specialists else None).run()
    if options.shape and options.shape.objection(said.text):
        return replace(await roster.lead(RESTATER, said, output=options.shape.type), objection=said.objection)
    return said


async def _gate_return(
    supervisor: TeamSupervisor, said: Utterance, reason: FinishReason
) -> tuple[Utterance, FinishReason]:
    try:
        return replace(said, text=await supervisor.gate("return", "return", "output", said.text)), reason
    except Failed as denial:
        _raise_halt(supervisor)
        return Utterance(f"The team's answer is withheld. {denial}"), "blocked"


def _raise_halt(supervisor: TeamSupervisor) -> None:
    if (halt := supervisor.halt) and supervisor.controls.raises(halt):
        raise halt
