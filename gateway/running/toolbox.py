"""The tools that a turn may call just now."""

from collections.abc import Mapping

from gateway.scene import Scene
from gateway.tools.definition import Tool

Tools = Mapping[str, Tool]


async def toolbox(scene: Scene) -> Tools:
    seed = scene.runtime.project.seeds.get(scene.seed.id, scene.seed)  # a server's tools can change during a turn
    return seed.tools
