import pytest

from gateway.core.errors import ConfigError
from gateway.features.registry import load


def loaded(site, config=(), **seed):
    site.config |= dict(config)
    site.seed("sam", **seed)
    site.write()
    return load(site.folder / "gateway.yaml")


@pytest.mark.parametrize(
    ("config", "seed", "said"),
    [
        ({}, {"memory": {"scope": "room"}}, "conversation"),
        ({}, {"memory": {"budget": 5}}, "100"),
        ({}, {"memory": {"mechanisms": {"novelty": True}}}, "`cognition: full`"),
        ({}, {"cognition": "full", "memory": {"mechanisms": {"novelity": True}}}, "novelty"),
        ({}, {"knowledge": "nowhere/"}, "there is no `.*nowhere"),
        ({}, {"knowledge": "../gateway.yaml"}, "is no document"),
        ({"embeddings": "local/nowhere"}, {}, "model.onnx"),
        ({"embeddings": {"name": "auto", "api_key": "k"}}, {}, "only a hosted model"),
        ({"embeddings": {"name": "openai/e", "temperature": 1}}, {}, "only a chat model"),
        ({"chroma": "chroma:8000"}, {}, "http://chroma:8000"),
    ],
)
def test_a_faulty_setting_is_refused_with_its_fix(site, config, seed, said):
    with pytest.raises(ConfigError, match=said):
        loaded(site, config, **seed)


@pytest.mark.parametrize(("written", "scope"), [(True, "person"), ("Seed", "seed"), ("off", None), (None, None)])
def test_memory_brings_its_tools(site, written, scope):
    seed = loaded(site, memory=written).seeds["sam"]
    assert (seed.settings.memory and seed.settings.memory.scope) == scope
    assert set(seed.tools) == ({"remember", "memory_read"} if scope else set())


def test_the_keys_of_embeddings_and_of_the_server_are_secrets(site):
    config = {"embeddings": {"name": "openai/e", "api_key": "embedding-key"}, "chroma": "http://me:open-sesame@chroma"}
    assert {"embedding-key", "open-sesame"} <= set(loaded(site, config).secrets)
