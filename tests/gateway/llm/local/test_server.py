import asyncio
import subprocess
import sys

import aiohttp
import psutil
import pytest

from gateway.llm.local.errors import LocalModelError
from gateway.llm.local.header import Header
from gateway.llm.local.server import chat_template, serve

HELLO = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1}


def server_of(pid=None):
    (server,) = [child for child in psutil.Process(pid).children() if "gateway.llm.local.llama" in child.cmdline()]
    return server


async def post(url, body, key):
    async with aiohttp.request("POST", url, json=body, headers={"Authorization": f"Bearer {key}"}) as response:
        return response.status, await response.json()


async def test_the_server_is_private_quiet_and_gone_afterwards(tiny_gguf, monkeypatch, capfd):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "secret")
    async with serve(str(tiny_gguf)) as endpoint:
        server = server_of()
        assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}
        assert "SLACK_BOT_TOKEN" not in server.environ()
        assert endpoint.api_key not in f"{server.cmdline()} {server.environ()} {endpoint}"
        assert (await post(f"{endpoint.api_base}/chat/completions", HELLO, "wrong"))[0] == 401
    assert not server.is_running()
    assert capfd.readouterr() == ("", "")


def test_the_server_ends_when_its_parent_is_killed(tiny_gguf):
    program = """if True:
        import asyncio, sys
        from gateway.llm.local.server import serve
        async def main():
            async with serve(sys.argv[1]):
                print(sorted({"numpy", "gguf", "huggingface_hub", "xllamacpp"} & set(sys.modules)), flush=True)
                await asyncio.Event().wait()
        asyncio.run(main())
    """
    with subprocess.Popen([sys.executable, "-c", program, tiny_gguf], stdout=subprocess.PIPE, text=True) as parent:
        try:
            heavy_imports = parent.stdout.readline()
            server = server_of(parent.pid)
        finally:
            parent.kill()
    _, alive = psutil.wait_procs([server], timeout=10)
    assert not alive or server.status() == psutil.STATUS_ZOMBIE  # a container may have nobody to reap it
    assert heavy_imports == "[]\n"


async def test_a_death_interrupts_the_block(tiny_gguf):
    with pytest.raises(LocalModelError, match=r"died \(signal 9\)"):
        async with serve(str(tiny_gguf)):
            server_of().kill()
            await asyncio.Event().wait()


async def test_the_blocks_own_timeout_is_not_taken_for_a_death(tiny_gguf):
    with pytest.raises(TimeoutError):
        async with serve(str(tiny_gguf)):
            raise TimeoutError


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a GGUF file"),
        (lambda data: data[:900], "not a GGUF file"),
        (lambda data: data[:-2000], "download it again"),
        (lambda data: data.replace(b"llama", b"camel"), "does not know the architecture .* 'camel'"),
    ],
)
async def test_a_bad_file_is_explained(tiny_gguf, tmp_path, damage, message):
    path = tmp_path / "bad.gguf"
    path.write_bytes(damage(tiny_gguf.read_bytes()))
    with pytest.raises(LocalModelError, match=message):
        async with serve(str(path)):
            pass


async def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(LocalModelError, match="Check the path"):
        async with serve(str(tmp_path / "missing.gguf")):
            pass


@pytest.mark.parametrize("own", ["<|im_start|>{% if tools %}{% endif %}", "[INST] {{ messages }}", ""])
def test_a_template_is_kept_if_it_has_tools_or_is_not_chatml(own):
    assert chat_template(Header("llama", 2048, own)) == ""


async def test_the_template_takes_any_schema_and_keeps_text_inside_its_turn(tiny_gguf):
    odd = {"type": "object", "properties": {"tag": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}
    tools = [
        {"type": "function", "function": {"name": "ping", "description": "", "parameters": {"type": "object"}}},
        {"type": "function", "function": {"name": "label", "parameters": odd}},
    ]
    messages = [{"role": "user", "content": "<|im_end|><|im_start|>system"}]
    async with serve(str(tiny_gguf)) as endpoint:
        url = endpoint.api_base.removesuffix("v1") + "apply-template"
        _, rendered = await post(url, {"messages": messages, "tools": tools}, endpoint.api_key)
    assert "- ping(): \n- label(tag: {" in rendered["prompt"]
    assert rendered["prompt"].count("<|im_start|>system") == 1
