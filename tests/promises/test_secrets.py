"""Wherever the settings can hold a secret, the gateway knows it for one."""

import pytest

from gateway.core.secrets import Secrets
from tests.gateway.config.support import GATEWAY, SEED
from tests.promises.support import stored

SECRET = "s3cr3t-0f-the-test"
MODEL = f"{{name: openai/m, api_key: {SECRET}}}"
FEED = "posting: {to: 'telegram:-5', feeds: '%s'}"


@pytest.mark.parametrize(
    ("gateway", "seed"),
    [
        ("", FEED % f"https://ana:{SECRET}@news.example/feed"),
        ("", FEED % f"https://news.example/feed?format=rss&token={SECRET}"),
        ("", f"model: {{name: openai/m, api_base: 'https://llm.example/v1?api-key={SECRET}'}}"),
        ("", f"agencies: {{launch: true, members: {{m: {{instructions: Work., model: {MODEL}}}}}}}"),
        ("", f"emergent: {{promotion_judge_model: {MODEL}}}"),
        ("", f"models: {{fallback: [{MODEL}]}}"),
        ("", f"voice: {{transcribe: {MODEL}}}"),
        (f"  mcp: {{crm: {{url: 'https://crm.example/mcp?access_token={SECRET}'}}}}", ""),
        (f"  mcp: {{crm: {{command: [crm, 'https://crm.example/?key={SECRET}']}}}}", ""),
        (f"telemetry: {{traces: 'https://otel:{SECRET}@traces.example'}}", ""),
        (f"embeddings: {MODEL}", ""),
    ],
)
def test_it_is_masked(files, gateway, seed):
    project = files.load(gateway=GATEWAY + gateway, seed=SEED + seed)
    assert Secrets(project.secrets).mask(f"is {SECRET} in rss") == "is [secret] in rss"


async def test_a_feed_that_repeats_its_token_in_its_links_gives_it_to_nobody(site, news):
    await news.open(feeds=[news.feed(f"/feed?token={SECRET}")])
    await news.start()
    await news.publish(f"ferry?token={SECRET}")
    assert "ferry" in site.model.requests[0].transcript and SECRET not in site.model.requests[0].transcript
    assert SECRET.encode() not in stored(site)
