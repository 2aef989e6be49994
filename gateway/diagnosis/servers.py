"""The MCP servers, and the Chroma server."""

from channels.findings import Finding
from gateway.config.project import Project
from gateway.diagnosis.checks import Examiner, Outcome, together
from gateway.mcp.definitions import Offer
from gateway.mcp.looking import ask_server, with_offers
from gateway.mcp.name_checks import name_faults
from gateway.retrieval.chroma import open_chroma
from gateway.runtime import Runtime


async def examine_mcp(examiner: Examiner, project: Project) -> list[Outcome]:
    """Also checks the tools' names in the config, which `check` cannot know."""
    offers: dict[str, Offer] = {}

    def fix(server: str) -> str:
        return f"Check `tools.mcp.{server}` in gateway.yaml, and that the server is installed or running"

    async def ask(server: str) -> Finding:
        if isinstance(offer := await ask_server(project, server, examiner.secrets), str):
            return Finding("failed", f"{offer.rstrip('. ')}. {fix(server)}")
        offers[server] = offer
        return Finding("ok", f"tools listed: {len(offer.tools)}")

    servers = project.settings.tools.mcp
    outcomes = await together(examiner.run(f"MCP server {name}", ask(name), fix(name)) for name in servers)
    faults = name_faults(with_offers(project, offers), offers) if offers else ()
    return outcomes + [examiner.outcome("MCP tools", Finding("failed", fault)) for fault in faults]


async def examine_chroma(examiner: Examiner, runtime: Runtime) -> list[Outcome]:
    """Vectors in `data_dir` need no check: they are made again if they are damaged."""

    async def connect() -> Finding:
        async with open_chroma(runtime):  # the client asks the server for its tenant and database
            return Finding("ok", "it answers")

    fix = "Start the server, or correct `chroma` in gateway.yaml"
    return await examiner.run("Chroma server", connect(), fix) if runtime.project.settings.chroma else []
