"""The seven strategies. Given the same answers, each asks the same things again, so that it can be replayed."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from pydantic import BaseModel, JsonValue, StrictBool, ValidationError

from gateway.core.tool.definition import Tool, ToolContext, ToolError, composite, tool
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Signature
from gateway.features.teams.plans import Plan, Seat, Strategy, delegation_name
from gateway.features.teams.roster import Failed, LimitReached, Roster, Shortfall, Utterance

T = TypeVar("T")
Spawn = Callable[[str, str], Awaitable[None]]
"""Adds a member, given a role and instructions. It raises `Failed` to refuse."""

MERGER = "Several members of a team worked on the same goal. Merge their answers into the one best answer to it."
JUDGE = "Members of a team have debated a goal. Weigh their arguments, and give the one best answer to it."
CHAIR = (
    "You chair a panel whose seats answered the same question independently. Give the one best answer to it. "
    "Keep what they agree on, and say so where they disagree."
)
MANAGER = (
    "You manage a team. Give its members tasks with your tools, and then answer from their work. "
    "A member sees only the task that you write, so put all that it needs there."
)
_ARGUE = "This is round {} of {} of a debate. Give your own position, and answer the arguments so far."
_REVIEW = 'Review the draft. Answer with JSON alone: {"approved": true or false, "feedback": "what to change"}'


class Delegation:
    """A manager's tools. They only ask members, whose own calls are guarded, so they are Tier 1."""

    def __init__(self, plan: Plan, roster: Roster, goal: Utterance, spawn: Spawn | None) -> None:
        self._roster, self._goal, self._untrusted = roster, goal, goal.untrusted
        self.tools = [self._delegate_to(name, seat) for name, seat in plan.seats.items()]
        if spawn:
            self.tools.append(self._spawn_specialist(spawn))

    def _delegate_to(self, member: str, seat: Seat) -> Tool:
        async def delegate(task: str, context: ToolContext) -> Result:
            return await self._ask(member, task, context)

        signature = Signature(delegate, hidden=ToolContext)
        signature.description = f"Give {member} a task, and get the answer. {seat.description}".strip()
        return composite(replace(tool(delegate), name=delegation_name(member), signature=signature))

    def _spawn_specialist(self, spawn: Spawn) -> Tool:
        async def spawn_specialist(role: str, instructions: str, context: ToolContext, task: str = "") -> Result:
            """Add a specialist for what no member can do, give it a task, and get the answer.

            Args:
                role: Its name. Use the same role again to give it another task.
                instructions: Who it is and how it works.
                task: All that it needs to know. By default, the team's goal.
            """
            try:
                await spawn(role, instructions)
            except Failed as refusal:
                raise ToolError(str(refusal)) from None
            return await self._ask(role, task.strip() or self._goal.text, context)

        return composite(tool(spawn_specialist))

    async def _ask(self, member: str, task: str, context: ToolContext) -> Result:
        """The manager reads nothing but the goal and these answers, so they settle whether it is to be trusted."""
        if not task.strip():
            raise ToolError("`task` is empty. Write what the member is to do.")
        try:
            answer = await self._roster.ask(context.call_id, member, Utterance(task, self._untrusted))
        except (Failed, LimitReached) as failure:
            raise ToolError(str(failure)) from None
        self._untrusted |= answer.untrusted
        return Result(answer.text, untrusted=answer.untrusted)


@dataclass(frozen=True)
class Team:
    plan: Plan
    roster: Roster
    goal: Utterance
    spawn: Spawn | None = None

    async def run(self) -> Utterance:
        """Raises `Failed` if the strategy cannot do without whoever failed, and `LimitReached` at a limit."""
        return await _STRATEGIES[self.plan.strategy](self)

    def task(self, material: Mapping[str, Utterance], request: str = "") -> Utterance:
        """The goal, and what others have said under its headings. It is untrusted if any of these is."""
        parts = (self.goal, *material.values())
        text = "\n\n".join(filter(None, (self.goal.text, _headed(material), request)))
        return Utterance(text, any(part.untrusted for part in parts), _authors(material))


async def _sequential(team: Team) -> Utterance:
    before: dict[str, Utterance] = {}
    for number, member in enumerate(team.plan.seats):
        answer = await team.roster.ask(str(number), member, team.task(before))
        before = {f"From {member}, who worked on this before you": answer}
    return answer


async def _parallel(team: Team) -> Utterance:
    answers = await _independent_answers(team, usual_quorum=1)
    return await team.roster.lead(MERGER, team.task({f"From {member}": said for member, said in answers.items()}))


async def _panel(team: Team) -> Utterance:
    answers = await _independent_answers(team, usual_quorum=min(2, len(team.plan.seats)))
    if not team.plan.chair:
        return _labelled(answers)
    # By number, since seats are often named after their models.
    numbered = {f"Answer {number}": said for number, said in enumerate(answers.values(), 1)}
    return await team.roster.lead(CHAIR, team.task(numbered))


async def _independent_answers(team: Team, usual_quorum: int) -> dict[str, Utterance]:
    members = team.plan.seats
    ended = await _gather(team.roster.ask(str(number), member, team.goal) for number, member in enumerate(members))
    answers = {member: said for member, said in zip(members, ended, strict=True) if isinstance(said, Utterance)}
    if objection := team.plan.quorum.objection([said.model for said in answers.values()], usual_quorum):
        failures = (str(each) for each in ended if isinstance(each, Failed))
        raise Shortfall(" ".join((f"The team has no quorum: {objection}.", *failures)))
    return answers


async def _debate(team: Team) -> Utterance:
    arguments: dict[str, Utterance] = {}
    rounds, failure = team.plan.max_rounds, None
    for round in range(1, rounds + 1):
        for number, member in enumerate(team.plan.seats):
            task = team.task(arguments, _ARGUE.format(round, rounds))
            try:
                arguments[f"Round {round}, {member}"] = await team.roster.ask(f"{round}.{number}", member, task)
            except Failed as failed:
                failure = failed
    if not arguments:
        raise Failed(f"Nobody made an argument. {failure}")
    return await team.roster.lead(JUDGE, team.task(arguments))


class _Review(BaseModel):
    approved: StrictBool
    feedback: JsonValue = None


async def _review_loop(team: Team) -> Utterance:
    (writer, reviewer), task = team.plan.seats, team.goal
    for round in range(1, team.plan.max_rounds + 1):
        draft = await team.roster.ask(f"{round}.draft", writer, task)
        review = await team.roster.ask(f"{round}.review", reviewer, team.task({"The draft": draft}, _REVIEW))
        if (feedback := _objection(review.text)) is None:
            return draft
        material = {"Your last draft": draft, "The reviewer's feedback": replace(review, text=feedback)}
        task = team.task(material, "Write the whole draft again, with the feedback in mind.")
    return replace(draft, objection=feedback)


def _objection(review: str) -> str | None:
    """The whole answer must be the verdict: one picked out of prose could be an echo of the draft."""
    try:
        verdict = _Review.model_validate_json(review.strip().strip("`").removeprefix("json"))
    except ValidationError:
        return review
    return None if verdict.approved else str(verdict.feedback or "It was not approved.")


async def _hierarchical(team: Team) -> Utterance:
    return await team.roster.lead(MANAGER, team.goal, Delegation(team.plan, team.roster, team.goal, team.spawn).tools)


async def _graph(team: Team) -> Utterance:
    seats, failures = team.plan.seats, []
    answers: dict[str, Utterance] = {}

    async def step(member: str) -> None:
        task = team.task({f"From {other}": answers[other] for other in seats[member].depends_on})
        answers[member] = await team.roster.ask(str(list(seats).index(member)), member, task)

    for layer in team.plan.layers():
        ready = [member for member in layer if answers.keys() >= set(seats[member].depends_on)]
        failures += [str(each) for each in await _gather(map(step, ready)) if each]
    if failures:
        raise Failed(" ".join(failures))
    needed = {other for seat in seats.values() for other in seat.depends_on}
    last = {member: answers[member] for member in seats if member not in needed}
    return _labelled(last) if len(last) > 1 else last.popitem()[1]


async def _gather(steps: Iterable[Awaitable[T]]) -> list[T | Failed]:
    """No step is cancelled for another's sake, since it may be in the middle of a call.

    Once all have ended, anything but a member's failure is raised, and what no tool may catch comes first.
    """
    ended = await asyncio.gather(*steps, return_exceptions=True)
    raised = [each for each in ended if isinstance(each, BaseException) and not isinstance(each, Failed)]
    if raised:
        raise min(raised, key=lambda error: isinstance(error, Exception))
    return cast(list[T | Failed], ended)


def _labelled(answers: Mapping[str, Utterance]) -> Utterance:
    return Utterance(_headed(answers), any(said.untrusted for said in answers.values()), _authors(answers))


def _headed(material: Mapping[str, Utterance]) -> str:
    return "\n\n".join(f"## {heading}\n{said.text}" for heading, said in material.items())


def _authors(material: Mapping[str, Utterance]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(member for said in material.values() for member in said.by))


_STRATEGIES: Mapping[Strategy, Callable[[Team], Awaitable[Utterance]]] = {
    "sequential": _sequential,
    "parallel": _parallel,
    "debate": _debate,
    "review-loop": _review_loop,
    "hierarchical": _hierarchical,
    "graph": _graph,
    "panel": _panel,
}
