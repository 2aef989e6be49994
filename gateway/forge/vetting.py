"""What a tool has to pass before it exists, whether a model wrote it or an operator brings it."""

import asyncio
from collections.abc import Mapping

from gateway.forge.changes import Rejected
from gateway.forge.definition import Definition
from gateway.forge.judging import Verdict, review_creation
from gateway.forge.offering import misfit
from gateway.forge.shapes import schema_fault
from gateway.forge.trials import Trials
from gateway.scene import BuiltInContext, Scene
from gateway.tools.definition import Tool


async def vet(
    scene: Scene, definition: Definition, tools: Mapping[str, Tool], context: BuiltInContext | None = None
) -> Verdict:
    """The judge's approval, or else `Rejected`. What costs least is checked first."""
    if definition.name.lower() in map(str.lower, (*tools, *scene.runtime.project.code.tools)):
        raise Rejected(f"There is a tool called `{definition.name}` already. Choose another name.")
    if fault := await asyncio.to_thread(schema_fault, definition) or misfit(scene, definition, tools):
        raise Rejected(fault)
    results = await Trials(scene, definition, tools, context).run()
    verdict = await review_creation(scene, definition, results)
    if not verdict["approved"]:
        raise Rejected(f"The judge did not approve it. {verdict['reasoning']}".strip(), verdict)
    return verdict
