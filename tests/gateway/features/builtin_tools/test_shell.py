"""`shell_execute`, once the guard has let it through."""

import asyncio
import contextlib
import subprocess

import psutil
import pytest

from gateway.features.builtin_tools.shell import WATCHED
from tests.fakes.waiting import PATIENCE
from tests.gateway.features.builtin_tools.bench import KEY

LEAVES_A_CHILD = "sleep 600 & echo $! > child.tmp; mv child.tmp child"


@pytest.fixture(autouse=True)
def workspace(bench):
    bench.tools["workspace"] = "files"


@pytest.fixture
def no_sandbox(bench):
    """Inside one, a process has another id."""
    bench.tools["sandbox"] = "off"


async def child_ends(bench):
    pid = int((bench.folder / "files/child").read_text())
    with contextlib.suppress(psutil.NoSuchProcess):
        async with asyncio.timeout(PATIENCE):
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110 (it is not our child)
                await asyncio.sleep(0)


async def test_only_granted_variables_are_there_and_no_key_of_the_gateways(bench, monkeypatch):
    """The copy in a file shows what masking the result would hide."""
    monkeypatch.setenv("MODEL_KEY", KEY)
    bench.put(".env", "OTHER_SETTING=gooseberry")
    bench.tools["shell_env"] = {"AISLE": "nine"}
    await bench.text("shell_execute", command="env > seen", env={"SHELF": "two", "AISLE": "ten"})
    seen = (bench.folder / "files/seen").read_text()
    assert "AISLE=nine" in seen and "SHELF=two" in seen
    assert KEY not in seen and "MODEL_KEY" not in seen and "gooseberry" not in seen


async def test_both_streams_and_the_exit_code_come_back_as_untrusted(bench):
    result = await bench.result("shell_execute", command="cat; wait; basename $PWD; echo oops >&2; exit 3")
    assert result.text == "Exit code 3.\nstdout:\nfiles\nstderr:\noops"
    assert result.ending == "failed" and result.untrusted


async def test_output_is_capped(bench):
    text = await bench.text("shell_execute", command="yes | head -c 3000000")
    assert len(text) < 41_000 and text.endswith("[cut: 3,000,000 bytes in all]")


async def test_it_starts_nowhere_but_in_the_workspace(bench):
    assert "outside the workspace" in await bench.text("shell_execute", command="touch strayed", cwd="..")
    assert "not a folder" in await bench.text("shell_execute", command="true", cwd="missing")
    assert "could not be started" in await bench.text("shell_execute", command="a\0b")


@pytest.mark.parametrize(("own", "seeds"), [(700, 30), (60_000, 0.7)], ids=["its own", "the seed's"])
async def test_the_whole_group_ends_at_the_time_out(bench, no_sandbox, own, seeds):
    bench.seed["limits"] = {"tool_timeout": seeds}
    command = f"trap '' TERM; echo begun; {LEAVES_A_CHILD}; wait"
    result = await bench.result("shell_execute", seeds, command=command, timeout=own)
    assert result.ending == "unknown" and "begun" in result.text
    assert ("the most that is allowed" in result.text) == (seeds < 1)
    await child_ends(bench)


async def test_what_a_command_leaves_behind_neither_holds_it_up_nor_lives_on(bench, no_sandbox):
    assert await bench.text("shell_execute", command=LEAVES_A_CHILD) == "Exit code 0."
    await child_ends(bench)


async def test_the_group_ends_when_the_gateway_dies(bench):
    command = ("/bin/sh", "-c", WATCHED, "sh", f"{LEAVES_A_CHILD}; echo ready; wait")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    shell = await asyncio.create_subprocess_exec(
        *command, cwd=bench.put("files/a").parent, start_new_session=True, **pipes
    )
    await shell.stdout.readline()
    shell.stdin.close()
    await shell.wait()
    await child_ends(bench)
