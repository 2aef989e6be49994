import math
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.features.search.index import KEYWORD_WEIGHT, fuse
from gateway.features.search.keywords import Keywords, terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("get user", "getUserName"),
        ("getUser", "get_user_name"),
        ("http", "parseHTTPResponse"),
        ("github", "GitHub"),
        ("refunding", "Refunds"),
        ("cafe", "Café"),
        ("ｋｅｙ", "key"),
        ("钥匙", "备用钥匙在门口"),
        ("天気", "東京の天気は晴れ"),
        ("열쇠", "열쇠는 여기"),
        ("चाबी", "चाबी यहाँ है"),
        ("20417", "INV-20417"),
    ],
)
def test_a_word_is_found_however_it_is_written(query, text):
    assert list(Keywords(enumerate(["nothing alike", text])).scores(query)) == [1]


def test_filler_words_match_nothing():
    assert terms("What is it, and where?") == []
    assert Keywords(enumerate(["what is it", ""])).scores("what is it") == {}


def test_the_score_is_bm25():
    scores = Keywords(enumerate(["rye rye loaf", "rye", "oat cake"])).scores("rye")
    rarity = math.log(1 + 1.5 / 2.5)
    assert scores == pytest.approx({0: rarity * 2 * 2.2 / (2 + 1.65), 1: rarity * 2.2 / (1 + 0.75)})


@given(st.lists(st.text("ab 鍵", max_size=12), max_size=8), st.sets(st.integers(0, 8)), st.text("ab 鍵", max_size=8))
def test_removing_texts_or_splitting_them_up_changes_no_score(texts, gone, query):
    left = [pair for pair in enumerate(texts) if pair[0] not in gone]
    pruned, expected = Keywords(enumerate(texts)), Keywords(left).scores(query)
    pruned.remove(gone)
    assert pruned.scores(query) == pytest.approx(expected)
    assert Keywords(left[:2]).scores(query, [Keywords(left[2:])]) == pytest.approx(expected)


def test_fusion_orders_by_weighted_z_scores():
    keywords, similarities = {"a": 9.0, "b": 0.0, "c": 1.0, "d": 0.0}, {"a": 0.5, "b": 0.55, "c": 0.1, "d": 0.3}

    def z(scores, key):
        return (scores[key] - statistics.mean(scores.values())) / statistics.pstdev(scores.values())

    expected = sorted(
        "abcd", key=lambda k: -KEYWORD_WEIGHT * z(keywords, k) - (1 - KEYWORD_WEIGHT) * z(similarities, k)
    )
    assert list(fuse(keywords, similarities)) == expected == ["a", "b", "d", "c"]


def test_either_side_of_a_fusion_may_be_empty():
    assert fuse({"a": 1, "b": 4}, {}) == pytest.approx({"b": 1, "a": 0.25})
    assert fuse({}, {"a": 0.8, "b": 0.4}) == pytest.approx({"a": 1, "b": 0.5})
    assert fuse({}, {}) == {}
