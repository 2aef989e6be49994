"""One call of a team, from its prompt to its answer."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from operator import itemgetter

from gateway.library.answers import FinishReason, Hop
from gateway.library.errors import LimitError
from gateway.library.streams import Listener, Part
from gateway.library.teams.charters import Charter
from gateway.library.teams.members import Members
from gateway.library.teams.oversight import Oversight, Stint
from gateway.library.teams.results import QuorumError, TeamAnswer
from gateway.store.transaction import new_id
from gateway.teams.crew import Cut, Failed, Said, Shortfall
from gateway.teams.strategies import Team

RESTATER = "You are given a team's answer. Restate it in the form that is asked for, and add nothing."


async def convene(charter: Charter, goal: Said, within: Stint | None, listener: Listener | None = None) -> TeamAnswer:
    oversight = Oversight(charter, goal.text, within, within.oversight.listener if within else listener)
    async with AsyncExitStack() as made:
        crew = Members(oversight, made, convene)
        said, reason = await _in_time(oversight, crew, goal)
    oversight.must_stop()
    await oversight.announce_limits()
    _raise_halt(oversight)
    if charter.gates.before_return and reason != "error" and said.text:
        said, reason = await _released(oversight, said, reason)
    if listener and said.text:
        listener(Part("text", said.text))
    model = Hop.of(said.model, ok=True)
    return TeamAnswer(
        id=new_id(16),
        text=said.text,
        finish_reason=reason,
        tool_calls=tuple(each for call in crew.calls for each in call.tool_calls),
        usage=oversight.usage,
        provider=model.provider,
        model=model.model,
        output=charter.shape.parse(said.text) if charter.shape and reason == "stop" else None,
        untrusted=goal.untrusted or any(answer.untrusted for answer in crew.answers),
        files=tuple(file for answer in crew.answers for file in answer.files),
        trace=tuple(sorted((event for answer in crew.answers for event in answer.trace), key=itemgetter("at"))),
        agent_calls=tuple(crew.calls),
    )


async def _in_time(oversight: Oversight, crew: Members, goal: Said) -> tuple[Said, FinishReason]:
    """At a limit, the text is that of the last member that had one."""
    controls = oversight.charter.controls
    try:
        async with asyncio.timeout(controls.deadline):
            return await _work(oversight.charter, crew, goal), "stop"
    except Shortfall as shortfall:
        raise QuorumError(str(shortfall), tuple(crew.calls)) from None
    except Failed as failure:
        return Said(str(failure)), "error"
    except TimeoutError:
        oversight.reach(LimitError("max_duration_ms", controls.max_duration_ms or 0))
    except Cut:
        pass
    return Said(next((call.output for call in reversed(crew.calls) if call.status == "ok"), "")), "limit"


async def _work(charter: Charter, crew: Members, goal: Said) -> Said:
    said = await Team(charter.plan, crew, goal, crew.hire if charter.specialists else None).work()
    if charter.shape and charter.shape.objection(said.text):
        return await crew.lead(RESTATER, said, output=charter.shape.type)
    return said


async def _released(oversight: Oversight, said: Said, reason: FinishReason) -> tuple[Said, FinishReason]:
    try:
        return replace(said, text=await oversight.gate("return", "return", "output", said.text)), reason
    except Failed as denial:
        _raise_halt(oversight)
        return Said(f"The team's answer is withheld. {denial}"), "blocked"


def _raise_halt(oversight: Oversight) -> None:
    if (halt := oversight.halt) and oversight.charter.controls.raises(halt):
        raise halt
