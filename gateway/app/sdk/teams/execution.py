"""One call of a team, from its prompt to its answer."""

from contextlib import AsyncExitStack
from dataclasses import replace
from operator import itemgetter

from gateway.app.sdk.results import FinishReason, Hop
from gateway.app.sdk.streams import Listener, Part
from gateway.app.sdk.teams.members import Members
from gateway.app.sdk.teams.options import TeamOptions
from gateway.app.sdk.teams.results import QuorumError, TeamAnswer
from gateway.app.sdk.teams.supervision import MemberRun, TeamSupervisor
from gateway.features.teams.roster import Failed, LimitReached, Shortfall, Utterance
from gateway.features.teams.strategies import Team
from gateway.storage.db.transaction import new_id

RESTATER = "You are given a team's answer. Restate it in the form that is asked for, and add nothing."


async def run_team(
    options: TeamOptions, goal: Utterance, within: MemberRun | None, listener: Listener | None = None
) -> TeamAnswer:
    supervisor = TeamSupervisor(options, goal.text, within, within.team.listener if within else listener)
    async with AsyncExitStack() as made:
        roster = Members(supervisor, made, run_team)
        said, reason = await _in_time(supervisor, roster, goal)
    supervisor.must_stop()
    await supervisor.announce_limits()
    _raise_halt(supervisor)
    if options.gates.before_return and reason != "error" and said.text:
        said, reason = await _released(supervisor, said, reason)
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
    )


async def _in_time(supervisor: TeamSupervisor, roster: Members, goal: Utterance) -> tuple[Utterance, FinishReason]:
    """At a limit, the text is that of the last member that had one."""
    try:
        async with supervisor.in_time():
            return await _work(supervisor.options, roster, goal), "stop"
    except Shortfall as shortfall:
        raise QuorumError(str(shortfall), tuple(roster.calls)) from None
    except Failed as failure:
        return Utterance(str(failure)), "error"
    except LimitReached:
        pass
    return Utterance(next((call.output for call in reversed(roster.calls) if call.status == "ok"), "")), "limit"


async def _work(options: TeamOptions, roster: Members, goal: Utterance) -> Utterance:
    said = await Team(options.plan, roster, goal, roster.hire if options.specialists else None).work()
    if options.shape and options.shape.objection(said.text):
        return await roster.lead(RESTATER, said, output=options.shape.type)
    return said


async def _released(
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
