"""`launch_agency`. Commands load this module too, so the work itself is imported on first use."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments, Signature
from gateway.features.teams.plans import STRATEGIES
from gateway.features.teams.requests import LAUNCH_AGENCY, LaunchRequest

if TYPE_CHECKING:
    from gateway.runtime.context import BuiltInContext

_DESCRIPTION = (
    "Start a temporary team for a goal that needs several roles or opinions, and get its answer. "
    "Its seats see the goal, and nothing of this conversation."
)
_STRATEGY = (
    "sequential (the default): each builds on the one before. parallel or panel: all answer, and the answers are "
    "merged. debate: rounds of argument. review-loop: two seats, a writer and a reviewer. "
    "hierarchical: a manager delegates. graph: ordered by dependsOn."
)
_NAMES = {"type": "array", "items": {"type": "string"}}
_SEAT = {
    "role": {"type": "string", "description": "A short name."},
    "instructions": {"type": "string", "description": "Who the seat is and what it does."},
    "tools": _NAMES | {"description": "Those of your own tools that it may call. None by default."},
    "dependsOn": _NAMES | {"description": "For graph: the roles whose answers it needs."},
    "agentKey": {"type": "string", "description": "In place of instructions: a member that you were told of."},
    "personaId": {"type": "string", "description": "In place of instructions: a persona that you were told of."},
    "brief": {"type": "string", "description": "With agentKey or personaId: its part in this team."},
}
_ARGUMENTS = {
    "goal": {"type": "string", "description": "All that the team needs to know, in up to 8,000 characters."},
    "seats": {"type": "array", "items": {"type": "object", "properties": _SEAT, "required": ["role"]}},
    "strategy": {"type": "string", "enum": list(STRATEGIES), "description": _STRATEGY},
    "maxRounds": {"type": "integer", "description": "For debate and review-loop: 1 to 3."},
    "budgetUsd": {"type": "number"},
    "maxTokens": {"type": "integer"},
    "deadlineMs": {"type": "integer"},
}


class _LaunchingSignature(Signature):
    """The signature of `launch_agency`.

    The schema is written out, since the one that `LaunchRequest` would give has unions that some providers refuse.
    """

    def __init__(self) -> None:
        self.description, self.hidden_parameter, self.takes_subclass = _DESCRIPTION, "context", True
        self.schema = {"type": "object", "properties": _ARGUMENTS, "required": ["goal", "seats"]}

    def validate(self, given: Mapping[str, object]) -> Arguments:
        request = LaunchRequest.read(given)
        return request.model_dump(mode="json", by_alias=True, exclude_none=True) | {"strategy": request.plan().strategy}

    def keywords(self, arguments: Arguments) -> dict[str, Any]:
        return {"request": LaunchRequest.read(arguments)}


async def _launch(request: LaunchRequest, context: "BuiltInContext") -> Result:
    from gateway.features.teams.launching import launch

    return await launch(request, context)


launch_agency = Tool(_launch, LAUNCH_AGENCY, _LaunchingSignature(), category="agency", composite=True)
TOOLS = (launch_agency,)
