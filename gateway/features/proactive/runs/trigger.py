"""Whatever starts runs has a say in how they end."""

from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.signed_output import SignedAgentOutput
from gateway.storage.db.documents import ProactiveRun
from gateway.storage.db.transaction import Tx

NO_POST = "NO_POST"

Ending = Literal["posted", "quiet", "discarded", "declined", "refused", "failed"]
"""`quiet` is the model's choice, `discarded` the trigger's, and `declined` the reviewers', if only by their silence.

A run is `refused` when a budget allows it no model call.
"""


@dataclass(frozen=True)
class Draft:
    """What a run would post: the answer of `turn`, screened. It is `edited` if a reviewer rewrote it."""

    run: ProactiveRun
    turn: Turn
    edited: bool = False

    @property
    def text(self) -> str:
        return self.turn.answer or ""


class RunTrigger:
    """The hooks of one kind of run. By default they leave everything to the run's own settings.

    A method that is given a `tx` runs inside the transaction of that step, and so commits with it.
    """

    async def apply(self, ctx: TurnContext, run: ProactiveRun, agent: Agent) -> Agent:
        """The agent that writes, given the seed's usual one."""
        return agent

    def objection(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        """Why this must not be posted. It is asked before reviewers see a draft, and again when they have approved."""
        return None

    def review(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        """Why reviewers have to see this first, whatever `approve` says."""
        return None

    def manifest(self, ctx: TurnContext, draft: Draft, signed: SignedAgentOutput) -> JsonValue:
        """More for the post's audit entry. It can never be erased, so it holds nobody's text."""
        return None

    def posted(self, tx: Tx, project: Project, draft: Draft, manifest: JsonValue) -> None:
        """The post is in the outbox."""

    def ended(self, tx: Tx, project: Project, run: ProactiveRun, turn: Turn, ending: Ending) -> None:
        """The run is over. Operators have been told of a failure."""
