"""MCP's own conformance suite for clients, against the gateway's session, OAuth and token store. It needs Node 22.

python -m benchmarks.mcp_conformance [--suite "npx -y @modelcontextprotocol/conformance@0.1.16"]

The suite starts a server for each scenario, and runs this module again as the client, with that server's address.
"""

import argparse
import asyncio
import json
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

import httpx2
import yaml

from benchmarks.report import Report, finish
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.features.mcp.definitions import SignInRequired
from gateway.features.mcp.oauth import Account
from gateway.features.mcp.session import open_session
from gateway.features.mcp.sign_ins import MOST_SIGN_INS
from gateway.features.registry import load
from gateway.storage import project_data

SUITE = "npx -y @modelcontextprotocol/conformance@0.1.16"
NOT_APPLICABLE = {
    "elicitation-sep1034-client-defaults": "Only tools are used",
    "auth/client-credentials-basic": "An extension: no person signs in",
    "auth/client-credentials-jwt": "An extension: no person signs in",
    "auth/cross-app-access-complete-flow": "An extension: a company's identity provider signs people in",
}
METADATA_DOCUMENT = "https://conformance-test.local/client-metadata.json"  # the `client_id` that the suite expects


def server_settings(url: str) -> dict[str, str]:
    """What an operator would write under `tools.mcp` for this scenario."""
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    settings = {"url": url} | {key: given[key] for key in ("client_id", "client_secret") if key in given}
    settings |= {"client_id": METADATA_DOCUMENT} if scenario == "auth/basic-cimd" else {}
    return settings | ({"auth": "person"} if scenario.startswith("auth/") else {})


async def be_the_client(url: str, folder: Path) -> None:
    """It calls each tool, and signs in as often as a turn would."""
    config = {"model": "openai/none", "tools": {"mcp": {"suite": server_settings(url)}}}
    (folder / "gateway.yaml").write_text(yaml.safe_dump(config))
    (folder / "seeds").mkdir()
    (folder / "seeds" / "client.yaml").write_text("instructions: Call each tool.")
    project, secrets = load(folder / "gateway.yaml"), Secrets()
    data, settings = project_data.in_memory(project, Clock()), project.settings.tools.mcp["suite"]
    account = Account(project, data.store, data.keys, secrets, "suite", "web:user:ana", "http://127.0.0.1:8321")
    for sign_ins_left in reversed(range(MOST_SIGN_INS + 1)):
        try:
            async with open_session(settings, folder, secrets, None, auth=settings.auth and account.auth) as session:
                for tool in await session.definitions():
                    await session.call(tool.name, dict.fromkeys(tool.parameters.get("required") or (), 1))
            return
        except SignInRequired as wanted:
            if sign_ins_left:
                started = await account.start("browser", wanted.challenge)
                async with httpx2.AsyncClient(trust_env=False) as browser:  # the suite's page consents at once
                    await account.finish("browser", (await browser.get(started.url)).headers["location"])


async def output_of(*command: str) -> tuple[int, str]:
    process = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT
    )
    printed, _ = await process.communicate()
    return process.returncode or 0, printed.decode()


async def measure(suite: list[str]) -> Report:
    report, client = Report("Result"), shlex.join([sys.executable, "-m", "benchmarks.mcp_conformance", "--client"])
    _, listed = await output_of(*suite, "list", "--client")
    if not (scenarios := re.findall(r"^\s+- (\S+)", listed, re.MULTILINE)):
        raise SystemExit(f"The suite lists no scenario:\n{listed}")
    for scenario in scenarios:
        if why := NOT_APPLICABLE.get(scenario):
            report.add(scenario, f"Does not apply. {why}")
            continue
        code, printed = await output_of(*suite, "client", "--command", client, "--scenario", scenario)
        summary = re.search(r"Passed: .*", printed)
        report.add(scenario, summary[0] if summary else "No result", target="passes", met=not code)
        if code:
            print(printed, file=sys.stderr)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default=SUITE, help="The command that runs the suite.")
    parser.add_argument("--client", metavar="URL", help="Be the client of this server.")
    options = parser.parse_args()
    if not options.client:
        finish(measure(shlex.split(options.suite)))
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(be_the_client(options.client, Path(scratch)))
