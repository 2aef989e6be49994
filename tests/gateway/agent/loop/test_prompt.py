import pytest

from gateway.agent.loop.prompt import Prompt, size
from tests.fakes.model.validation import check
from tests.gateway.agent.loop.support import calling, items, result, said, user


def earlier(text):
    return [user("Check both."), *items(calling("c1", "c2"), result("c1", text), result("c2", "two"), said("Done."))]


def test_no_window_splits_a_call_from_its_result_or_loses_the_newest_message():
    prompt = Prompt("Be brief.", [earlier("one"), earlier("one" * 200)], [user("And now?")])
    lengths = set()
    for tokens in range(-5, 900):
        messages = prompt.messages(tokens)
        check({"model": "m", "messages": messages})
        assert (messages[0]["content"], messages[-1]["content"]) == ("Be brief.", "And now?")
        assert size(messages) <= tokens or len(messages) == 2
        lengths.add(len(messages))
    assert lengths == {2, 7, 12}


@pytest.mark.parametrize("letter", ["x", "字", "😀"])
def test_a_huge_result_is_cut_and_marked_in_this_turn_and_the_next(letter):
    huge = earlier(letter * 2_000_000)
    for prompt in (Prompt("", [earlier("one")], huge[:-1]), Prompt("", [earlier("one"), huge], [user("And now?")])):
        messages = prompt.messages(8000)
        assert size(messages) <= 8000 and messages[2]["content"] == "one"
        assert messages[7]["content"].startswith(letter * 1000) and "[cut: only the first" in messages[7]["content"]


def test_a_huge_result_is_cut_even_where_there_is_no_room_at_all():
    assert size(Prompt("long " * 500, (), earlier("x" * 100_000)).messages(600)) < 1200


def test_a_long_message_is_not_cut_to_keep_room_that_a_short_history_does_not_need():
    text = "word " * 4000
    assert Prompt("", [earlier("one")], [user(text)]).messages(8000)[-1]["content"] == text


def test_an_image_counts_by_its_place_and_not_by_its_bytes():
    parts = [{"type": "text", "text": "See."}, {"type": "image_url", "image_url": {"url": "data:" + "A" * 500_000}}]
    messages = Prompt("", [earlier("one")], [user(parts)]).messages(8000)
    assert len(messages) == 6 and messages[-1]["content"] == parts


def test_broken_arguments_are_not_sent_back_but_stay_in_the_turn():
    turn = [user("Go."), *items(calling("a", arguments='{"n": '), result("a", "Error"))]
    assert Prompt("", (), turn).messages(8000)[1] == calling("a")
    assert turn[1].message == calling("a", arguments='{"n": ')
