import numpy as np
import pytest

from gateway.features.search.embeddings import OPENAI, PAUSE, EmbeddingsDown, embedder, following
from gateway.features.search.local import BATCH_TOKENS, by_length
from gateway.features.usage.tables import UsageDay
from gateway.llm.client.settings import ModelSettings
from tests.gateway.features.search.support import process


@pytest.fixture(autouse=True)
def sam(site):
    site.seed("sam")


@pytest.mark.parametrize(
    ("chat", "keys", "expected"),
    [
        ("openai/gpt-5-mini", [], OPENAI),
        ("gpt-5-mini", [], OPENAI),
        ("openrouter/x/y", [], f"openrouter/{OPENAI}"),
        ("ollama_chat/qwen3", [], "ollama/nomic-embed-text"),
        ("anthropic/claude-sonnet-4-6", ["OPENAI_API_KEY"], OPENAI),
        ("groq/llama", [], "local"),
        ("local", ["OPENAI_API_KEY"], "local"),
        (None, ["OPENROUTER_API_KEY", "OPENAI_API_KEY"], f"openrouter/{OPENAI}"),
        (None, [], "local"),
    ],
)
def test_unset_embeddings_follow_the_chat_provider(chat, keys, expected):
    model = following(chat and ModelSettings(name=chat), dict.fromkeys(keys, "key"))
    assert (model.name, model.api_key) == (expected, None)


async def test_hosted_vectors_have_length_one_and_are_counted_as_usage(site):
    async with process(site) as one:
        vectors = await (await embedder(one.ctx())).embed(["rye loaf loaf", "", *["cake"] * 70])
        await one.runtime.store.write(lambda tx: None)
        (day,) = one.rows(UsageDay)
    assert vectors.shape == (72, 256) and vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert (day.role, day.calls) == ("embedding", 2) and day.prompt_tokens > 70


async def test_after_a_failure_nothing_is_asked_for_a_while(site):
    async with process(site) as one:
        model, site.model.dimensions = await embedder(one.ctx()), None
        for _ in range(2):
            with pytest.raises(EmbeddingsDown, match="No embeddings here"):
                await model.embed(["rye"])
            site.model.dimensions = 8
        site.clock.advance(PAUSE)
        assert (await model.embed(["rye"])).shape == (1, 8)


@pytest.mark.parametrize("named", [False, True])
async def test_a_server_without_embeddings_gives_way_to_local_ones_unless_it_was_named(site, named):
    site.model.dimensions, site.model.embeddings_refusal = None, 404
    site.config |= {"embeddings": site.model.settings} if named else {}
    async with process(site) as one:
        with pytest.raises(EmbeddingsDown):
            await (await embedder(one.ctx())).embed(["rye"])
        assert ((await embedder(one.ctx())).name == "local") is not named


@pytest.mark.parametrize(
    ("config", "folder", "has_one"),
    [({"embeddings": "off"}, "own", False), ({}, None, False), ({"embeddings": "local"}, None, True)],
)
async def test_embeddings_can_be_off_and_without_a_folder_they_have_to_be_given(site, config, folder, has_one):
    site.config |= config
    async with process(site, folder) as one:
        assert bool(await embedder(one.ctx())) is has_one


def test_texts_of_like_length_are_batched_together():
    lengths = [256, 5, 250, 6] * 20
    batches = list(by_length(lengths))
    assert sorted(index for batch in batches for index in batch) == list(range(80))
    assert all(len(batch) * max(lengths[index] for index in batch) <= BATCH_TOKENS for batch in batches)
    assert {lengths[index] for index in batches[0]} == {5, 6}


@pytest.mark.slow
async def test_the_local_model_knows_what_words_mean(site):
    site.config["embeddings"] = "local"
    async with process(site) as one:
        texts = ["Where can guests leave their car?", "Invoices are due in May. " * 200, "Visitors park in the yard."]
        question, far, near = await (await embedder(one.ctx())).embed(texts)
    assert question @ near > question @ far + 0.1
