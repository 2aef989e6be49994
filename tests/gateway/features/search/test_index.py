"""The index, through memory: it follows SQL, survives its own failures, and holds no text."""

import contextlib
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gateway.core.people import OPERATOR
from gateway.features.memory import recording
from gateway.features.memory.tables import MemoryRow
from gateway.features.search import entries
from gateway.features.search.chroma import discard_vectors, open_chroma
from gateway.features.search.embeddings import PAUSE, Embedder
from gateway.features.search.vectors import VectorIndex
from tests.gateway.features.search.support import process

VAN, OVEN = "The lorry is Gertrude", "The oven engineer is Bartholomew"


@pytest.fixture(autouse=True)
def sam(site):
    site.seed("sam", memory=True)
    site.model.synonyms = {"truck": "lorry"}


async def vectors(one):
    chroma = await one.runtime.resource(open_chroma)
    return [each.count() for each in chroma._client.list_collections()]


async def forget(one, text):
    await one.runtime.store.write(recording.forget, OPERATOR, "sam", one.rows(MemoryRow, text=text)[0].id)


async def test_meaning_finds_what_keywords_cannot_and_a_restart_embeds_nothing_again(site):
    async with process(site) as one:
        await one.keep(VAN, OVEN)
    async with process(site) as one:
        assert await one.recall("truck") == [VAN]
        (stored,) = (each.get() for each in (await one.runtime.resource(open_chroma))._client.list_collections())
    assert site.model.embedded == [VAN, OVEN, "truck"]
    assert stored["documents"] == stored["metadatas"] == [None, None]


async def test_a_process_sees_at_once_what_another_has_kept_or_forgotten(site, monkeypatch):
    monkeypatch.setattr(entries, "PAGE", 2)
    async with process(site) as one, process(site) as two:  # the second finds the folder taken
        await one.keep(OVEN)
        assert await two.recall("truck") == []
        await one.keep("first filler", "second filler", VAN)
        assert await two.recall("truck") == [VAN]
        await forget(one, VAN)
        assert await two.recall("truck Gertrude") == []
        assert await vectors(two) == [3]


@pytest.mark.parametrize("name", ["openai/another", "openai/fake"])
async def test_a_changed_model_rebuilds_the_index_even_under_the_same_name(site, name):
    site.config["embeddings"] = site.model.settings
    async with process(site) as one:
        await one.keep(VAN, OVEN)
    site.config["embeddings"], site.model.dimensions = site.model.settings | {"name": name}, 512
    async with process(site) as one:
        assert await one.recall("Gertrude") == [VAN]
        site.clock.advance(PAUSE)
        assert await one.recall("truck") == [VAN]
        assert await vectors(one) == [2]


async def test_keywords_serve_while_embeddings_fail_and_the_vectors_catch_up(site):
    site.model.dimensions = None
    async with process(site) as one:
        await one.keep(VAN, OVEN)
        assert (await one.recall("Gertrude"), await one.recall("truck")) == ([VAN], [])
        site.model.dimensions = 256
        site.clock.advance(PAUSE)
        assert await one.recall("truck") == [VAN]


async def test_a_text_that_the_embedder_refuses_is_left_to_keywords_and_holds_up_no_other(site, monkeypatch, caplog):
    hosted = Embedder._hosted

    async def choosy(self, texts):
        site.model.dimensions = None if any("Voldemort" in text for text in texts) else 256
        return await hosted(self, texts)

    site.model.dimensions, site.model.embeddings_refusal = None, 400
    async with process(site) as one:
        await one.keep(OVEN, "Ask Voldemort", VAN)  # while every text is refused, none is to blame
        monkeypatch.setattr(Embedder, "_hosted", choosy)
        site.clock.advance(PAUSE)
        assert await one.recall("truck") == [VAN]
        assert await one.recall("Voldemort") == ["Ask Voldemort"]
        await one.keep("One more")
        assert await one.recall("truck") == [VAN]
    assert caplog.text.count("refused by the embedder") == 1 and "Voldemort" not in caplog.text


async def test_damaged_files_are_made_again(site):
    (site.folder / "own" / "vectors").mkdir(parents=True)
    (site.folder / "own" / "vectors" / "chroma.sqlite3").write_bytes(b"rubbish" * 1000)
    async with process(site) as one:
        await one.keep(VAN)
        assert await one.recall("truck") == [VAN]


@pytest.mark.parametrize("crashes", [False, True])
async def test_files_in_use_are_discarded_at_the_stop_or_else_at_the_next_start(site, crashes):
    async with process(site) as one:
        await one.keep(VAN)
        assert not discard_vectors(site.folder / "own")
        assert await one.recall("truck") == [VAN]
        if crashes:
            shutil.copytree(site.folder / "own", site.folder / "as left")
    assert not (site.folder / "own" / "vectors").exists()
    for _ in range(2):
        async with process(site, "as left" if crashes else "own") as one:
            assert await one.recall("truck") == [VAN]
    assert site.model.embedded.count(VAN) == 2


async def test_a_large_partition_is_sifted_from_an_unfiltered_search(site, monkeypatch):
    monkeypatch.setattr("gateway.features.search.vectors.FEW", 0)
    async with process(site, folder=None) as one:
        index = await VectorIndex.open(await one.runtime.resource(open_chroma), "test", "model")
        angles = np.linspace(0, 1.5, 30)
        rows = np.stack([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32)
        await index.add([str(n) for n in range(30)], rows)
        assert list(await index.nearest(rows[:1], [str(n) for n in range(1, 30, 2)], 2)) == ["1", "3"]
        assert list(await index.nearest(rows[:1], [str(n) for n in range(15, 30)], 2)) == ["15", "16"]


async def test_agents_in_one_process_keep_their_vectors_apart_and_off_the_disk(site):
    site.config["embeddings"] = site.model.settings
    async with process(site, folder=None) as one:
        await one.keep(VAN)
        site.config["data_dir"] = "second"
        async with process(site, folder=None) as two:
            await two.keep(OVEN)
        assert await one.recall("truck") == [VAN]
        assert await vectors(one) == [1]
    assert not list(site.folder.rglob("vectors"))


@contextlib.contextmanager
def reserved_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


async def test_keywords_serve_while_the_server_is_down(site, caplog):
    with reserved_port() as port:
        site.config["chroma"] = f"http://127.0.0.1:{port}"
        async with process(site) as one:
            await one.keep(VAN, OVEN)
            assert await one.recall("Gertrude") == [VAN]
    assert caplog.text.count("while the vector store fails") == 1


@pytest.fixture
def server(tmp_path):
    with reserved_port() as port:
        pass
    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, "--path", tmp_path / "server"], stdout=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            child.kill()


async def test_processes_share_a_server_and_fill_it_again_if_it_is_emptied(site, server):
    site.config["chroma"] = server
    async with process(site) as one, process(site) as two:
        await one.keep(VAN)
        assert await two.recall("truck") == [VAN]
        assert site.model.embedded == [VAN, "truck"]

        (await one.runtime.resource(open_chroma)).drop()
        assert await two.recall("Gertrude") == [VAN]
        site.clock.advance(PAUSE)
        assert await two.recall("truck") == [VAN]
    assert not (site.folder / "own" / "vectors").exists()
