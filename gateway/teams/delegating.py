"""A manager's tools."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from gateway.teams.crew import Crew, Cut, Failed, Said
from gateway.teams.plans import Plan, Seat, delegation_name
from gateway.tools.definition import Tool, ToolContext, ToolError, composite, tool
from gateway.tools.running import Result
from gateway.tools.signature import Signature

Hire = Callable[[str, str], Awaitable[None]]
"""Adds a member, given a role and instructions. It raises `Failed` to refuse."""


class Delegation:
    """They only ask members, whose own calls are guarded, so they are Tier 1."""

    def __init__(self, plan: Plan, crew: Crew, goal: Said, hire: Hire | None) -> None:
        self._crew, self._goal, self._untrusted = crew, goal, goal.untrusted
        self.tools = [self._delegate_to(name, seat) for name, seat in plan.seats.items()]
        if hire:
            self.tools.append(self._spawn_specialist(hire))

    def _delegate_to(self, member: str, seat: Seat) -> Tool:
        async def delegate(task: str, context: ToolContext) -> Result:
            return await self._ask(member, task, context)

        signature = Signature(delegate, hidden=ToolContext)
        signature.description = f"Give {member} a task, and get the answer. {seat.description}".strip()
        return composite(replace(tool(delegate), name=delegation_name(member), signature=signature))

    def _spawn_specialist(self, hire: Hire) -> Tool:
        async def spawn_specialist(role: str, instructions: str, context: ToolContext, task: str = "") -> Result:
            """Add a specialist for what no member can do, give it a task, and get the answer.

            Args:
                role: Its name. Use the same role again to give it another task.
                instructions: Who it is and how it works.
                task: All that it needs to know. By default, the team's goal.
            """
            try:
                await hire(role, instructions)
            except Failed as refusal:
                raise ToolError(str(refusal)) from None
            return await self._ask(role, task.strip() or self._goal.text, context)

        return composite(tool(spawn_specialist))

    async def _ask(self, member: str, task: str, context: ToolContext) -> Result:
        """The manager reads nothing but the goal and these answers, so they settle whether it is to be trusted."""
        if not task.strip():
            raise ToolError("`task` is empty. Write what the member is to do.")
        try:
            answer = await self._crew.ask(context.call_id, member, Said(task, self._untrusted))
        except (Failed, Cut) as failure:
            raise ToolError(str(failure)) from None
        self._untrusted |= answer.untrusted
        return Result(answer.text, untrusted=answer.untrusted)
