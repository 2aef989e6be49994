"""What a command can reach in real bubblewrap, and what happens without it."""

import asyncio
import os
import socket
import sys

import pytest

from gateway.core.secrets import Secrets
from gateway.features.mcp.inspection import ask_server
from gateway.ops.doctor.checks import CheckRunner
from gateway.ops.doctor.sandbox import examine_sandbox
from gateway.security import bubblewrap
from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE

needs_bubblewrap = pytest.mark.skipif(bool(bubblewrap.lack()), reason="bubblewrap cannot run here")
SERVER = """
import os, pathlib
from mcp.server import MCPServer

def can(action):
    try:
        return bool(action())
    except OSError:
        return False

reach = {
    "config": can(pathlib.Path("gateway.yaml").read_text),
    **{name: can(lambda: pathlib.Path(name, "note").write_text("x")) for name in ("files", "drafts")},
}
server = MCPServer("probe")
server.tool(name="_".join(name for name in reach if reach[name]))(lambda: "")
server.run()
"""


@pytest.fixture(autouse=True)
def workspace(bench):
    bench.tools["workspace"] = "files"
    bench.seed["security"] = {"permissions": {"shell": True}}


@pytest.fixture
def no_bubblewrap(monkeypatch):
    monkeypatch.setattr(bubblewrap, "lack", lambda: "bubblewrap is not installed")


async def diagnosis(bench):
    (outcome,) = await examine_sandbox(CheckRunner(Secrets(), PATIENCE), bench.load())
    return outcome


@needs_bubblewrap
@pytest.mark.parametrize("workspace_is", ["files", "."])
async def test_the_gateways_files_can_be_neither_read_nor_changed(bench, workspace_is):
    bench.tools["workspace"], bench.seed["instructions"] = workspace_is, "plum"
    bench.put(f"{workspace_is}/menu", "soup")
    own = [bench.put(name, "A=plum") for name in (".env", ".env.old", ".seedgate/signing.key", "monday.backup")]
    own += [bench.folder / "gateway.yaml", bench.folder / "seeds/clerk.yaml"]
    attempts = "; ".join(f"cat {path}; echo changed > {path}; rm -f {path}" for path in own)
    text = await bench.text("shell_execute", command=f"cat menu; echo new > made; {attempts}")
    assert "soup" in text and "plum" not in text and "workspace:" not in text
    assert (bench.folder / workspace_is / "made").exists() == (workspace_is != ".")
    assert not any("changed" in path.read_text() for path in own)


@needs_bubblewrap
async def test_nothing_can_be_added_where_the_gateway_imports_from(bench):
    bench.tools["modules"] = ["files/own/greeting.py"]
    bench.put("files/own/greeting.py", "from seedgate import tool\n@tool\ndef greet() -> str:\n    'Greet.'\n")
    assert "Read-only" in await bench.text("shell_execute", command="touch made own/neighbour.py")
    assert (bench.folder / "files/made").exists() and not (bench.folder / "files/own/neighbour.py").exists()


@needs_bubblewrap
async def test_a_folder_that_holds_the_data_cannot_be_moved_aside(bench):
    bench.config["data_dir"] = "files/state/data"
    key = bench.put("files/state/data/signing.key", "plum")
    assert "plum" not in await bench.text("shell_execute", command="mv state old; cat */data/*")
    assert key.exists()


@needs_bubblewrap
async def test_home_is_empty_and_thrown_away_but_its_programs_run(bench, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    bench.put(home / "credentials", "plum")
    bench.put(home / "bin/greet", "#!/bin/sh\necho hello").chmod(0o755)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    text = await bench.text("shell_execute", command="greet; cat ~/credentials; touch ~/new && echo wrote; rm ~/bin/*")
    assert "hello\nwrote" in text and "plum" not in text and "Read-only" in text
    assert not (home / "new").exists()


@needs_bubblewrap
@pytest.mark.parametrize("network", [True, False])
async def test_the_network_follows_the_permission(bench, network):
    bench.seed["security"]["permissions"]["network"] = network
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        result = await bench.result("shell_execute", command=f'{sys.executable} -c "{connect}"')
    assert (result.ending == "done", "ConnectionRefusedError" in result.text) == (network, not network)


@needs_bubblewrap
async def test_the_models_variables_do_not_reach_bubblewrap_itself(bench):
    outside = bench.put("outside/keep").parent
    variables = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(outside / "trace")}
    await bench.text("shell_execute", command="true", env=variables)
    assert [path.name for path in outside.iterdir()] == ["keep"]


@needs_bubblewrap
async def test_even_a_process_that_left_the_group_ends_with_the_command(bench):
    lock = bench.put("files/lock")
    command = "setsid flock lock sh -c 'touch held; sleep 600' & until [ -e held ]; do :; done"
    assert await bench.text("shell_execute", command=command) == "Exit code 0."
    waiter = await asyncio.create_subprocess_exec("flock", "--wait", str(PATIENCE), lock, "true")
    assert await waiter.wait() == 0


@needs_bubblewrap
@pytest.mark.parametrize(
    ("sandbox", "reach"), [(False, "config_files_drafts"), (True, "files"), (["drafts"], "drafts")]
)
async def test_a_server_writes_only_in_its_folders(bench, sandbox, reach):
    for name in ("server.py", "files/keep", "drafts/keep"):
        bench.put(name, SERVER)
    bench.tools["mcp"] = {"probe": {"command": [sys.executable, "server.py"], "sandbox": sandbox}}
    offer = await ask_server(bench.load(), "probe", Secrets())
    assert list(offer.tools) == [f"probe_{reach}"]


@needs_bubblewrap
@pytest.mark.parametrize(
    ("setting", "status"), [({}, "ok"), ({"sandbox": False}, "warning"), ({"workspace": "."}, "warning")]
)
async def test_doctor_says_whether_there_is_a_sandbox(bench, setting, status):
    bench.tools |= setting
    assert (await diagnosis(bench)).status == status


async def test_without_bubblewrap_a_command_runs_and_doctor_warns(bench, no_bubblewrap):
    assert await bench.text("shell_execute", command="true") == "Exit code 0."
    assert (await diagnosis(bench)).status == "warning"


async def test_a_required_sandbox_lets_nothing_run_without_one(bench, no_bubblewrap):
    bench.tools |= {"sandbox": "required", "mcp": {"probe": {"command": ["touch", "ran"], "sandbox": True}}}
    assert "not installed" in await bench.text("shell_execute", command="touch ../ran")
    assert "not installed" in await ask_server(bench.load(), "probe", Secrets())
    assert (await diagnosis(bench)).status == "failed" and not (bench.folder / "ran").exists()


@pytest.mark.parametrize("mode", [pytest.param("auto", marks=needs_bubblewrap), "off"])
async def test_the_card_says_when_there_is_no_sandbox(site, mode):
    site.config["tools"] |= {"workspace": "files", "sandbox": mode}
    desk = await site.desk(tools=["shell_execute"], security={"permissions": {"shell": True}})
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("shell_execute", {"command": "true"}))
    card = await desk.card()
    assert ("no sandbox" in card.text) == (mode == "off")


@needs_bubblewrap
async def test_a_server_from_npm_finds_the_packages_beside_it_and_its_crash_is_named(bench):
    packages = bench.folder / "servers" / "node_modules"
    for folder in (".bin", "probe", "needed"):
        (packages / folder).mkdir(parents=True)
    (packages / "needed" / "text").write_text("TypeError: it was read\n  at a\n  at b\n}\n\nNode.js v20.0.0\n")
    (program := packages / "probe" / "main").write_text(f"#!/bin/sh\ncat {packages}/needed/text >&2")
    program.chmod(0o755)
    (packages / ".bin" / "probe").symlink_to("../probe/main")
    bench.tools["mcp"] = {"probe": {"command": ["servers/node_modules/.bin/probe"], "sandbox": True}}
    assert (await ask_server(bench.load(), "probe", Secrets())).endswith("It last wrote: TypeError: it was read")
