"""Real V8 processes: what the code can reach, and how a runaway ends."""

import asyncio
import contextlib
import hashlib
import hmac
import json
import sys

import psutil
import pytest

from gateway.security.sandbox import pool
from gateway.security.sandbox.crypto import crypto
from gateway.security.sandbox.pool import Denied, Sandboxes, Script, ScriptFailed

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's data")


@pytest.fixture
async def sandboxes():
    async with contextlib.aclosing(Sandboxes()) as opened:
        yield opened


def script(body, seconds=60, **apis):
    return Script(f"async function execute(input) {{ {body} }}", 32, seconds, apis)


def processes():
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            found += [child] * any(part.endswith("sandbox/child.py") for part in child.cmdline())
    return found


async def test_json_goes_in_and_out_and_no_call_sees_an_earlier_one(sandboxes):
    value = {"text": "żółw 🐢\n", "list": [1, 2.5, None, True]}
    assert await sandboxes.run(script("globalThis.left = 1; await null; return input;"), value) == value
    assert await sandboxes.run(Script("const run = () => typeof left", 32, 60), {}) == "undefined"


async def test_nothing_of_the_host_exists_and_no_text_becomes_code(sandboxes):
    names = ["eval", "Function", "require", "process", "child_process", "fs", "fetch", "crypto", "WebAssembly"]
    body = """
        const works = async (attempt) => { try { await attempt(); return true; } catch { return false; } };
        return [
            input.names.filter((name) => globalThis[name] !== undefined),
            await works(() => (() => 0).constructor("return 1")()),
            await works(() => (async () => 0).constructor("return 1")()),
            await works(() => import("fs")),
        ];"""
    assert await sandboxes.run(script(body), {"names": names}) == [[], False, False, False]


@linux
async def test_the_process_has_no_environment_and_can_open_nothing(sandboxes, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "fake-key-9")

    async def look(request):
        (child,) = processes()
        return [child.environ(), child.rlimit(psutil.RLIMIT_NOFILE)[1], child.rlimit(psutil.RLIMIT_CORE)[1]]

    assert await sandboxes.run(script("return crypto.randomUUID();", crypto=look), {}) == [{}, 0, 0]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("const f = () => f() + 1; f();", "Maximum call stack"),
        ("return 'x'.repeat(1e6);", "the limit is 100000"),
        ("return new Promise(() => {});", "never settles"),
        ("let a = []; for (let i = 0; i < 999; i++) a = [a]; return a;", "too deeply nested"),
        ("throw { toString() { throw 1; } };", "not text"),
        ("const kept = []; for (;;) kept.push(new Array(1e5).fill(0.5));", "memory limit of 32 MB"),
        pytest.param("const a = []; for (;;) a.push(new Uint8Array(1 << 24).fill(1));", "memory|alloc", marks=linux),
    ],
)
async def test_a_runaway_fails_with_its_reason(sandboxes, body, reason):
    with pytest.raises(ScriptFailed, match=reason):
        await sandboxes.run(script(body), {})


async def test_an_endless_loop_of_microtasks_is_killed(sandboxes):
    with pytest.raises(ScriptFailed, match=r"time limit of 0\.1s"):
        await sandboxes.run(script("for (;;) await null;", seconds=0.1), {})
    await sandboxes.ready()
    assert len(processes()) == 1  # the next one


async def test_a_syntax_error_names_its_line_and_quotes_no_source(sandboxes):
    with pytest.raises(ScriptFailed, match=r"SyntaxError.*\(line 2\)") as failure:
        await sandboxes.run(Script("// one\nconst wainscot = = 1;", 32, 60), None)
    assert "wainscot" not in str(failure.value)


async def test_a_crash_fails_one_call_and_a_dead_spare_fails_none(sandboxes):
    async def crash(request):
        processes()[0].kill()

    with pytest.raises(ScriptFailed, match="crashed"):
        await sandboxes.run(script("crypto.randomUUID(); for (;;);", crypto=crash), {})
    await sandboxes.ready()
    (spare,) = sandboxes._children
    spare.kill()
    await spare.ended()
    assert await sandboxes.run(script("return 1;"), {}) == 1


async def test_hashes_are_synchronous_and_a_refusal_can_be_caught(sandboxes):
    async def refuse(request):
        raise Denied("no")

    body = """return [
        crypto.createHash("SHA256").update("é").update("🐢").digest("hex"),
        crypto.createHmac("sha1", "key").update("text").digest("hex"),
        crypto.randomUUID().length,
        await fetch("anywhere").catch(String),
    ];"""
    digests = [hashlib.sha256("é🐢".encode()).hexdigest(), hmac.digest(b"key", b"text", "sha1").hex()]
    assert await sandboxes.run(script(body, crypto=crypto, fetch=refuse), {}) == [*digests, 36, "Error: fetch: no"]


async def test_only_so_many_run_at_once_and_closing_ends_them_all(monkeypatch):
    monkeypatch.setattr(pool, "MOST_AT_ONCE", 1)
    sandboxes, entered = Sandboxes(), asyncio.Event()

    async def enter(request):
        entered.set()

    spinning = script("crypto.randomUUID(); for (;;);", crypto=enter)
    first, second = (asyncio.create_task(sandboxes.run(spinning, {})) for _ in range(2))
    await entered.wait()
    assert len(processes()) == 1
    await sandboxes.aclose()
    outcomes = await asyncio.gather(first, second, return_exceptions=True)
    assert all(isinstance(outcome, ScriptFailed) for outcome in outcomes)
    await sandboxes.ready()
    assert not processes()


async def test_a_busy_process_ends_when_its_parents_pipe_closes(sandboxes):
    child = (await sandboxes._start(32)).process
    job = {"code": "crypto.randomUUID(); for (;;);", "input": {}, "apis": ["crypto"], "seconds": 600}
    child.stdin.write(json.dumps(job).encode() + b"\n")
    await child.stdout.readline()
    child.stdin.write(b'{"value": 1}\n')
    child.stdin.close()
    assert await child.wait() == 0
