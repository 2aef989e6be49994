"""Whether a project's shell and servers run in a sandbox, and what it keeps from them."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from gateway.config.mcp import servers_named
from gateway.config.project import Project
from gateway.core.names import locate
from gateway.core.tool.definition import ToolError
from gateway.security import bubblewrap
from gateway.security.bubblewrap import Sandbox
from gateway.security.guard.decision import SHELL
from gateway.security.workspace import code_folders


def sandbox_lack(project: Project) -> str | None:
    """Why there is no sandbox."""
    return "`tools.sandbox` is off" if project.settings.tools.sandbox == "off" else bubblewrap.lack()


def runs_unsandboxed(project: Project, tool: str) -> bool:
    """Whether this tool is meant for the sandbox, and would run without one."""
    tools = project.settings.tools
    servers = [name for name, server in tools.mcp.items() if server.is_sandboxed]
    is_meant = tool == SHELL or (tool not in project.code.own and bool(servers_named([tool], servers)))
    return is_meant and tools.sandbox != "required" and sandbox_lack(project) is not None


def sandbox_of(
    project: Project, writable: Collection[Path], network: bool, programs: Collection[Path] = ()
) -> Sandbox | None:
    """None if it has to do without. Raises `ToolError` if it may not."""
    if lack := sandbox_lack(project):
        if project.settings.tools.sandbox == "required":
            raise ToolError(f"`tools.sandbox` is `required`, and {lack}.")
        return None
    home = project.path.parent
    own = {project.path, *project.watched, *project.read_once, project.settings.data_dir}
    own |= {*home.glob(".env*"), *home.glob("*.backup"), home / ".git"}  # these two hold old keys and config
    around = {path for path in own if any(each.resolve().is_relative_to(path.resolve()) for each in writable)}
    # A new `.env`, seed or module would be loaded from these, and a file that does not exist cannot be hidden.
    frozen = around.union(*(code_folders(home, folder) for folder in writable))
    return Sandbox(writable, {home, *around}, own - around, network, programs, frozen)


def server_sandbox(project: Project, name: str) -> Sandbox | None:
    """The sandbox of an MCP server, if it asks for one. Raises `ToolError` as `sandbox_of` does, or `OSError`."""
    server, workspace = project.settings.tools.mcp[name], project.settings.tools.workspace
    if not server.is_sandboxed:
        return None
    if server.sandbox is True and workspace:
        workspace.mkdir(parents=True, exist_ok=True)
    folders = server.sandbox if isinstance(server.sandbox, tuple) else [workspace] if workspace else []
    words = (shutil.which(server.command[0]) or server.command[0], *server.command[1:])
    named = (locate(project.path.parent, word) for word in words)
    programs = [path for path in named if os.path.isfile(path)]  # noqa: PTH113 (that of Path can raise)
    return sandbox_of(project, folders, _has_network(project, name), programs)


def sandbox_terms(project: Project, name: str) -> object:
    """What a server's sandbox depends on beyond the server's own settings. It has to start again if that changes."""
    tools = project.settings.tools
    return tools.mcp[name].is_sandboxed and (tools.sandbox, tools.workspace, _has_network(project, name))


def _has_network(project: Project, name: str) -> bool:
    """One process serves every seed, so it loses the network only if none of those that list its tools has it."""
    users = [seed for seed in project.seeds.values() if servers_named(seed.settings.tools, [name])]
    return not users or any(seed.policy.level.permissions.network for seed in users)
