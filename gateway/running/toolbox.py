"""The tools that a turn may call just now."""

from collections.abc import Mapping

from gateway.discovery.tools import with_meta_tool
from gateway.forge.faculty import with_forged
from gateway.scene import Scene
from gateway.scheduling.tools import SCHEDULING
from gateway.tools.definition import Tool

Tools = Mapping[str, Tool]


async def toolbox(scene: Scene) -> Tools:
    seed = scene.runtime.project.seeds.get(scene.seed.id, scene.seed)  # a server's tools can change during a turn
    tools = seed.tools
    if scene.run:  # it must not schedule more
        built_in = SCHEDULING & scene.runtime.project.code.built_ins.keys()
        tools = {name: tool for name, tool in tools.items() if name not in built_in}
    return with_meta_tool(scene, await with_forged(scene, tools))
