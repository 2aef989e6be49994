"""Each search vendor's client, on a fake that answers as the vendor's documentation says."""

import json
from typing import NamedTuple

import pytest

from gateway.agent.loop.agent import ModelDown
from tests.gateway.features.builtin_tools.bench import KEY

URL = "https://otters.test/a"
DUCK = """<div id="links">
<div class="result result--ad"><a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Buy</a></div>
<div class="result"><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fotters.test%2Fa&amp;rut=1">
<b>Otters</b></a><a class="result__snippet">They float.</a></div></div>"""


class Api(NamedTuple):
    """`sent` is a part of the request: its query, headers and JSON taken together."""

    tool: str
    path: str
    sent: dict
    found: object
    empty: object


APIS = {
    "serper": Api(
        "web_search",
        "/search",
        {"x-api-key": KEY, "q": "otters", "num": 10},
        {"organic": [{"title": "Otters", "link": URL, "snippet": "They float."}, {"title": "No link"}]},
        {"searchParameters": {}},
    ),
    "serpapi": Api(
        "web_search",
        "/search.json",
        {"api_key": KEY, "engine": "google", "q": "otters"},
        {"search_metadata": {"status": "Success"}, "organic_results": [{"title": "Otters", "link": URL}]},
        {"search_metadata": {"status": "Success"}, "error": "Google hasn't returned any results for this query."},
    ),
    "brave": Api(
        "web_search",
        "/res/v1/web/search",
        {"x-subscription-token": KEY, "q": "otters", "count": "10", "text_decorations": "false"},
        {"web": {"results": [{"title": "Otters", "url": URL, "description": None}]}},
        {"type": "search"},
    ),
    "searxng": Api(
        "web_search",
        "/search",
        {"q": "otters", "format": "json"},
        {"results": [{"title": "Otters", "url": URL, "content": "They float.", "publishedDate": None}]},
        {"results": [], "unresponsive_engines": []},
    ),
    "duckduckgo": Api("web_search", "/html/", {}, DUCK, '<div id="links"><div class="no-results">None.</div></div>'),
    "newsapi": Api(
        "news_search",
        "/v2/everything",
        {"x-api-key": KEY, "q": "otters", "sortBy": "publishedAt", "language": "en", "pageSize": "5"},
        {"articles": [{"title": "[Removed]", "url": "https://removed.test"}, {"title": "Otters", "url": URL}]},
        {"status": "ok", "totalResults": 0, "articles": []},
    ),
    "giphy": Api(
        "giphy_search",
        "/v1/gifs/search",
        {"api_key": KEY, "q": "otters", "limit": "3", "rating": "pg"},
        {"meta": {"response_id": "r"}, "data": [{"title": "Otters", "images": {"original": {"url": URL}}}]},
        {"meta": {"response_id": "r"}, "data": []},
    ),
    "pexels": Api(
        "image_search",
        "/v1/search",
        {"authorization": KEY, "query": "otters", "per_page": "3"},
        {"photos": [{"alt": "Otters", "src": {"large": URL}, "photographer": "Ida"}]},
        {"total_results": 0, "photos": []},
    ),
    "unsplash": Api(
        "image_search",
        "/search/photos",
        {"authorization": f"Client-ID {KEY}", "query": "otters"},
        {"results": [{"alt_description": "Otters", "urls": {"regular": URL}, "links": {"html": "https://u.test/p"}}]},
        {"total": 0, "results": []},
    ),
    "pixabay": Api(
        "image_search",
        "/api/",
        {"key": KEY, "q": "otters", "safesearch": "true"},
        {"hits": [{"tags": "Otters", "webformatURL": URL}]},
        {"totalHits": 0, "hits": []},
    ),
}
REFUSALS = [
    ("serper", 400, {"message": "Not enough credits", "statusCode": 400}, "no quota left"),
    ("serper", 403, {"message": "Unauthorized.", "statusCode": 403}, "refused the key"),
    ("serper", 502, "Bad gateway", "not working just now"),
    ("serper", 200, "<html>A captive portal</html>", "did not answer with the JSON"),
    ("serpapi", 401, {"error": f"Invalid API key: {KEY}"}, "refused the key"),
    ("serpapi", 429, {"error": "Your account has run out of searches."}, "no quota left"),
    ("serpapi", 200, {"search_metadata": {"status": "Error"}}, "not working just now"),
    ("brave", 422, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, "refused the key"),
    ("brave", 429, {"error": {"code": "RATE_LIMITED"}}, "too often"),
    ("searxng", 403, "Forbidden", "search.formats"),
    ("searxng", 200, {"results": [], "unresponsive_engines": [["google", "timeout"]]}, "did not answer"),
    ("duckduckgo", 202, '<form id="challenge-form"></form>', "for a bot"),
    ("duckduckgo", 200, "<p>A new design</p>", "no list of results"),
    ("newsapi", 429, {"status": "error", "code": "apiKeyExhausted", "message": "None left."}, "no quota left"),
    ("newsapi", 400, {"status": "error", "code": "parameterInvalid", "message": "Bad language."}, "Bad language."),
    ("giphy", 200, {"data": [], "meta": {"status": 200, "response_id": ""}}, "not working just now"),
    ("pexels", 429, "", "too often"),
    ("unsplash", 403, "Rate Limit Exceeded", "too often"),
    ("unsplash", 401, {"errors": ["OAuth error: The access token is invalid"]}, "access token is invalid"),
    ("pixabay", 400, "[ERROR 400] Invalid or missing API key.", "refused the key"),
]


def answer(server, vendor, body, status=200):
    server.serve(f"/{vendor}{APIS[vendor].path}", body, status)


def sent(seen):
    body = json.loads(seen.body) if seen.body.startswith(b"{") else {}
    return {name.lower(): value for name, value in seen.headers.items()} | seen.query | body


def serper(*links):
    return {"organic": [{"title": "A page", "link": link} for link in links]}


@pytest.mark.parametrize("vendor", APIS)
async def test_a_vendor_is_asked_in_its_own_terms_and_may_find_nothing(bench, server, vendor):
    api = APIS[vendor]
    bench.vendors(server, vendor)
    answer(server, vendor, api.found)
    result = await bench.result(api.tool, query="otters")
    assert [(hit["title"], hit["url"]) for hit in json.loads(result.text)["results"]] == [("Otters", URL)]
    assert result.untrusted and api.sent.items() <= sent(server.seen[0]).items()

    answer(server, vendor, api.empty)
    assert await bench.text(api.tool, query="unicorns") == "Nothing was found."


@pytest.mark.parametrize(("vendor", "status", "body", "meaning"), REFUSALS)
async def test_a_refusal_is_explained_without_the_key(bench, server, vendor, status, body, meaning):
    bench.vendors(server, vendor)
    answer(server, vendor, body, status)
    result = await bench.result(APIS[vendor].tool, query="otters")
    assert result.ending == "failed" and meaning in result.text and KEY not in result.text


async def test_the_next_provider_answers_when_one_fails_but_never_the_keyless_one(bench, server):
    bench.vendors(server, "serper", "brave", "duckduckgo")
    answer(server, "serper", "", 500)
    answer(server, "brave", APIS["brave"].found)
    assert URL in await bench.text("web_search", query="otters", max_results=50)
    assert server.seen[-1].query["count"] == "20"

    answer(server, "brave", "", 429)
    failure = await bench.text("web_search", query="otters")
    assert "Serper" in failure and "Brave" in failure
    assert not [seen for seen in server.seen if "duckduckgo" in seen.path]
    assert "serpapi is not set up" in await bench.text("web_search", query="otters", provider="serpapi")


async def test_several_providers_are_merged_with_shared_pages_first(bench, server):
    bench.vendors(server, "serper", "serpapi", "brave")
    answer(server, "serper", serper("https://b.test", f"{URL}/"))
    answer(server, "brave", APIS["brave"].found)
    found = await bench.json("web_search", query="otters", multi_search=True)
    assert [hit["url"] for hit in found["results"]] == [f"{URL}/", "https://b.test"]


async def test_a_category_goes_to_the_provider_that_has_them(bench, server):
    bench.vendors(server, "serper", "searxng")
    answer(server, "serper", serper(URL))
    answer(server, "searxng", APIS["searxng"].found)
    await bench.json("web_search", query="otters", category="science")
    assert server.seen[0].query["categories"] == "science"
    assert "note" in await bench.json("web_search", query="otters", category="science", provider="serper")


async def test_a_vendor_cannot_redirect_its_key_to_another_host(bench, server):
    bench.vendors(server, "serper")
    server.serve("/serper/search", status=307, Location=server.url("/elsewhere", "localhost"))
    assert (await bench.result("web_search", query="otters")).ending == "failed"
    assert len(server.seen) == 1


async def test_the_picture_libraries_get_their_own_words_and_their_credit(bench, server):
    bench.vendors(server, "unsplash", "pixabay")
    for vendor in ("unsplash", "pixabay"):
        answer(server, vendor, APIS[vendor].found)
    found = await bench.json("image_search", query="otters", orientation="square")
    assert server.seen[0].query["orientation"] == "squarish" and "utm_source" in found["results"][0]["page"]

    for hours in (0, 23, 2):
        bench.runtime.clock.advance(hours * 3600)
        await bench.json("image_search", query="otters", provider="pixabay", limit=1, orientation="portrait")
    assert [(seen.query["per_page"], seen.query["orientation"]) for seen in server.seen[1:]] == [("3", "vertical")] * 2


async def test_research_searches_from_as_many_angles_as_its_depth(bench, server):
    bench.vendors(server, "serper")
    answer(server, "serper", serper(URL, "https://b.test", "https://c.test"))
    found = await bench.json("research_aggregate", topic="otters", sources=2, depth="comprehensive")
    assert len({sent(seen)["q"] for seen in server.seen}) == 5 and len(found["results"]) == 2


@pytest.mark.parametrize(
    ("stances", "confidence", "verdict"),
    [
        ('{"supports": [1, 3], "contradicts": []}', "medium", "supported"),
        ('{"supports": [1, 2, 99], "contradicts": []}', "medium", "unverified"),
        ('{"supports": [], "contradicts": [3]}', "low", "contradicted"),
        ('{"supports": [1], "contradicts": [3]}', "low", "disputed"),
        ("See https://made-up.test/", "low", "unverified"),
        (None, "low", "unverified"),
    ],
)
async def test_a_verdict_counts_the_sites_that_agree(bench, server, monkeypatch, stances, confidence, verdict):
    async def ask(*_):
        if stances is None:
            raise ModelDown("down")
        return stances

    monkeypatch.setattr("gateway.features.builtin_tools.web_search.ask", ask)
    bench.vendors(server, "serper")
    answer(server, "serper", serper(URL, "https://www.otters.test/b", "https://b.test"))
    found = await bench.json("fact_check", statement="Otters float.", confidence=confidence)
    assert found["verdict"] == verdict and len(found["sources"]) == 3 and "made-up" not in str(found)
