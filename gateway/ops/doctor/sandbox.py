"""Whether the shell, and the servers that ask for it, get a sandbox."""

from functools import partial

from channels.findings import Finding
from gateway.config.project import Project
from gateway.config.sandbox import sandbox_lack
from gateway.core.threads import in_own_thread
from gateway.ops.doctor.checks import CheckRunner, Outcome
from gateway.security.guard.decision import SHELL

_FIX = "Install the package `bubblewrap` on Linux, and allow this user to make user namespaces"


async def examine_sandbox(examiner: CheckRunner, project: Project) -> list[Outcome]:
    users = ["the shell"] * any(SHELL in seed.tools for seed in project.seeds.values())
    users += (f"the MCP server `{name}`" for name, server in project.settings.tools.mcp.items() if server.is_sandboxed)
    if not users:
        return []
    return await examiner.run("sandbox", in_own_thread(partial(_examine, project, " and ".join(users))), _FIX)


def _examine(project: Project, users: str) -> Finding:
    tools = project.settings.tools
    if lack := sandbox_lack(project):
        if tools.sandbox == "required":
            return Finding("failed", f"{lack}, so {users} cannot run. {_FIX}")
        fix = "Remove that setting" if tools.sandbox == "off" else _FIX
        return Finding("warning", f"{lack}, so {users} can do whatever the gateway's user can. {fix}")
    if tools.workspace and tools.workspace.resolve() == project.path.parent.resolve():
        harm = "so a command can add files that the gateway would load"
        return Finding("warning", f"the workspace is the project's folder, {harm}. Give `tools.workspace` its own")
    return Finding("ok", f"bubblewrap works, for {users}")
