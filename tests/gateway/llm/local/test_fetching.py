import asyncio
import errno

import pytest
from aiohttp import web

from gateway.llm.local import fetch
from gateway.llm.local.errors import LocalModelError
from gateway.llm.local.hub import pick_gguf
from gateway.llm.local.server import serve
from gateway.llm.local.source import HubModel
from tests.gateway.llm.local.fakes import tiny_repository


async def start(source="acme/tiny"):
    async with serve(source) as endpoint:
        return endpoint


async def failure(source="acme/tiny"):
    with pytest.raises(LocalModelError) as raised:
        await start(source)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def cached(tmp_path):
    return [path.name for path in (tmp_path / "cache").rglob("*") if path.is_file() and path.suffix != ".lock"]


async def test_two_starts_at_once_fetch_once_and_a_third_needs_no_network(hub, tmp_path):
    hub.files = tiny_repository()
    first, second = await asyncio.gather(start(), start())
    assert first.api_key != second.api_key
    assert hub.downloads.count("model.safetensors") == 1
    assert cached(tmp_path) == ["tiny.gguf"]

    hub.requests = 0
    assert (await start()).context_window == 2048
    assert hub.requests == 0


async def test_an_interrupted_download_is_never_used(hub, tmp_path, tiny_gguf):
    hub.files = {"tiny-Q4_K_M.gguf": tiny_gguf.read_bytes(), "tiny-f16.gguf": b""}
    hub.cut_short = "tiny-Q4_K_M.gguf"
    assert "connection broke" in await failure()
    assert cached(tmp_path) == []

    left_by_a_kill = HubModel.parse("acme/tiny").path.with_suffix(".partial")
    left_by_a_kill.mkdir()
    (left_by_a_kill / "tiny-Q4_K_M.gguf").write_bytes(b"GGUF")
    hub.cut_short = None
    await start()
    assert cached(tmp_path) == ["tiny.gguf"]


async def test_a_named_file_is_fetched_and_a_wrong_name_lists_the_right_ones(hub, tiny_gguf):
    hub.files = {"tiny-Q4_K_M.gguf": b"", "big/tiny-Q8_0.gguf": tiny_gguf.read_bytes()}
    await start("acme/tiny/big/tiny-Q8_0.gguf")
    assert hub.downloads == ["big/tiny-Q8_0.gguf"]
    assert "tiny-Q4_K_M.gguf, big/tiny-Q8_0.gguf" in await failure("acme/tiny/typo.gguf")


async def test_no_network(hub, capfd):
    await hub.server.close()
    assert "Check the network" in await failure()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("status", "code", "advice"),
    [(404, "RepoNotFound", "Check the name"), (403, "GatedRepo", "Accept its terms"), (500, "", "in a few minutes")],
)
async def test_a_refusal_says_what_to_do(hub, status, code, advice):
    hub.refusal = lambda: web.Response(status=status, headers={"X-Error-Code": code})
    assert advice in await failure()


async def test_an_unfit_model_is_refused_before_its_weights_are_downloaded(hub):
    hub.files = tiny_repository(model_type="mamba")
    assert "its architecture is mamba" in await failure()
    assert "model.safetensors" not in hub.downloads


async def test_a_download_that_is_not_gguf_is_not_kept(hub, tmp_path):
    hub.files = {"tiny.gguf": b"<html>Please sign in to the guest network</html>"}
    assert "not a GGUF file" in await failure()
    assert cached(tmp_path) == []


async def test_a_model_too_large_for_the_disk_is_not_downloaded(hub):
    hub.files, hub.claimed_size = {"tiny.gguf": b""}, 10**18
    assert "Make room" in await failure()
    assert hub.downloads == []


def test_a_disk_that_fills_midway_leaves_nothing(monkeypatch, tmp_path):
    def fill_the_disk(folder, wanted):
        (folder / "converted.gguf").write_bytes(b"GGUF")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(fetch, "Repository", lambda name, folder: folder)
    monkeypatch.setattr(fetch, "_obtain", fill_the_disk)
    with pytest.raises(LocalModelError, match=r"No space left on device\). Make room"):
        fetch.fetch("acme/tiny")
    assert cached(tmp_path) == []


@pytest.mark.parametrize(
    "source", ["", "tiny", "missing.gguf", "models/missing.gguf", "../x", "a/b/../c.gguf", "a/b/c"]
)
async def test_a_malformed_source_is_refused_without_a_request(hub, source):
    assert "OWNER/REPO" in await failure(source)
    assert hub.requests == 0


@pytest.mark.parametrize(
    ("sizes", "picked"),
    [
        ({"m-Q2_K.gguf": 1, "m-Q8_0.gguf": 8, "m-Q4_K_M.gguf": 4}, "m-Q4_K_M.gguf"),
        ({"mmproj-Q4_K_M.gguf": 1, "m-q4_k_m-00001-of-00002.gguf": 2, "m-q8_0.gguf": 8}, "m-q8_0.gguf"),
        ({"m-f32.gguf": 32, "m-f16.gguf": 16}, "m-f16.gguf"),
        ({"README.md": 1}, None),
    ],
)
def test_picks_a_quantisation(sizes, picked):
    assert pick_gguf(sizes) == picked
