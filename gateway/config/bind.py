"""What is wrong with a seed's `bind`."""

from collections.abc import Collection

from gateway.config.faults import Findings
from gateway.config.mcp import servers_named
from gateway.config.project import Project, Seed
from gateway.core.settings import suggest


def bind_faults(project: Project, seed: Seed, answered: Collection[str] = ()) -> Findings:
    """The tools of an MCP server are judged only once it has `answered`."""
    code, unknown = project.code, project.settings.tools.mcp.keys() - set(answered)
    for name, bound in seed.settings.bind.items() if code.complete else ():
        if name in code.built_ins and name not in code.own:
            yield ("bind", name), f"`{name}` is built in. Only your own tools and MCP tools can be bound"
        elif name in seed.policy.listed:
            arguments = code.tools[name].signature.names
            for argument in (each for each in bound if each not in arguments):
                hint = suggest(argument, arguments, "arguments")
                yield ("bind", name, argument), f"`{name}` has no argument `{argument}`. {hint}"
        elif not (servers_named([name], unknown) and servers_named(seed.settings.tools, unknown)):
            yield ("bind", name), f"this seed has no tool `{name}`. {suggest(name, seed.tools, 'tools that it has')}"
