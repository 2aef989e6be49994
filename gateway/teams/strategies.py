"""The seven strategies. Given the same answers, each asks the same things again, so that it can be replayed."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from pydantic import BaseModel, JsonValue, StrictBool, ValidationError

from gateway.teams.crew import Crew, Failed, Said, Shortfall, together
from gateway.teams.delegating import Delegation, Hire
from gateway.teams.plans import Plan, Strategy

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


@dataclass(frozen=True)
class Team:
    plan: Plan
    crew: Crew
    goal: Said
    hire: Hire | None = None

    async def work(self) -> Said:
        """Raises `Failed` if the strategy cannot do without whoever failed, and `Cut` at a limit."""
        return await _STRATEGIES[self.plan.strategy](self)

    def task(self, material: Mapping[str, Said], request: str = "") -> Said:
        """The goal, and what others have said under its headings. It is untrusted if any of these is."""
        parts = (self.goal, *material.values())
        text = "\n\n".join(filter(None, (self.goal.text, _headed(material), request)))
        return Said(text, any(part.untrusted for part in parts), _authors(material))


async def _sequential(team: Team) -> Said:
    before: dict[str, Said] = {}
    for number, member in enumerate(team.plan.seats):
        answer = await team.crew.ask(str(number), member, team.task(before))
        before = {f"From {member}, who worked on this before you": answer}
    return answer


async def _parallel(team: Team) -> Said:
    answers = await _independent_answers(team, usual_quorum=1)
    return await team.crew.lead(MERGER, team.task({f"From {member}": said for member, said in answers.items()}))


async def _panel(team: Team) -> Said:
    answers = await _independent_answers(team, usual_quorum=min(2, len(team.plan.seats)))
    if not team.plan.chair:
        return _labelled(answers)
    # By number, since seats are often named after their models.
    numbered = {f"Answer {number}": said for number, said in enumerate(answers.values(), 1)}
    return await team.crew.lead(CHAIR, team.task(numbered))


async def _independent_answers(team: Team, usual_quorum: int) -> dict[str, Said]:
    members = team.plan.seats
    ended = await together(team.crew.ask(str(number), member, team.goal) for number, member in enumerate(members))
    answers = {member: said for member, said in zip(members, ended, strict=True) if isinstance(said, Said)}
    if objection := team.plan.quorum.objection([said.model for said in answers.values()], usual_quorum):
        failures = (str(each) for each in ended if isinstance(each, Failed))
        raise Shortfall(" ".join((f"The team has no quorum: {objection}.", *failures)))
    return answers


async def _debate(team: Team) -> Said:
    arguments: dict[str, Said] = {}
    rounds, failure = team.plan.max_rounds, None
    for round in range(1, rounds + 1):
        for number, member in enumerate(team.plan.seats):
            task = team.task(arguments, _ARGUE.format(round, rounds))
            try:
                arguments[f"Round {round}, {member}"] = await team.crew.ask(f"{round}.{number}", member, task)
            except Failed as failed:
                failure = failed
    if not arguments:
        raise Failed(f"Nobody made an argument. {failure}")
    return await team.crew.lead(JUDGE, team.task(arguments))


class _Review(BaseModel):
    approved: StrictBool
    feedback: JsonValue = None


async def _review_loop(team: Team) -> Said:
    (writer, reviewer), task = team.plan.seats, team.goal
    for round in range(1, team.plan.max_rounds + 1):
        draft = await team.crew.ask(f"{round}.draft", writer, task)
        review = await team.crew.ask(f"{round}.review", reviewer, team.task({"The draft": draft}, _REVIEW))
        if (feedback := _objection(review.text)) is None:
            break
        material = {"Your last draft": draft, "The reviewer's feedback": replace(review, text=feedback)}
        task = team.task(material, "Write the whole draft again, with the feedback in mind.")
    return draft


def _objection(review: str) -> str | None:
    """The whole answer must be the verdict: one picked out of prose could be an echo of the draft."""
    try:
        verdict = _Review.model_validate_json(review.strip().strip("`").removeprefix("json"))
    except ValidationError:
        return review
    return None if verdict.approved else str(verdict.feedback or "It was not approved.")


async def _hierarchical(team: Team) -> Said:
    return await team.crew.lead(MANAGER, team.goal, Delegation(team.plan, team.crew, team.goal, team.hire).tools)


async def _graph(team: Team) -> Said:
    seats, failures = team.plan.seats, []
    answers: dict[str, Said] = {}

    async def step(member: str) -> None:
        task = team.task({f"From {other}": answers[other] for other in seats[member].depends_on})
        answers[member] = await team.crew.ask(str(list(seats).index(member)), member, task)

    for layer in team.plan.layers():
        ready = [member for member in layer if answers.keys() >= set(seats[member].depends_on)]
        failures += [str(each) for each in await together(map(step, ready)) if each]
    if failures:
        raise Failed(" ".join(failures))
    needed = {other for seat in seats.values() for other in seat.depends_on}
    last = {member: answers[member] for member in seats if member not in needed}
    return _labelled(last) if len(last) > 1 else last.popitem()[1]


def _labelled(answers: Mapping[str, Said]) -> Said:
    return Said(_headed(answers), any(said.untrusted for said in answers.values()), _authors(answers))


def _headed(material: Mapping[str, Said]) -> str:
    return "\n\n".join(f"## {heading}\n{said.text}" for heading, said in material.items())


def _authors(material: Mapping[str, Said]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(member for said in material.values() for member in said.by))


_STRATEGIES: Mapping[Strategy, Callable[[Team], Awaitable[Said]]] = {
    "sequential": _sequential,
    "parallel": _parallel,
    "debate": _debate,
    "review-loop": _review_loop,
    "hierarchical": _hierarchical,
    "graph": _graph,
    "panel": _panel,
}
