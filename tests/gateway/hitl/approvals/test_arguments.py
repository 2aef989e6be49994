"""Arguments as a reviewer reads them."""

import pytest
import yaml

from gateway.hitl.approvals.arguments import MOST_COMPARED, facts


def shown(**arguments):
    return {fact.name: fact.value for fact in facts(arguments, {})}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Dear Bo,\n\tall is well. \nAna", "Dear Bo,\n\tall is well. \nAna"),
        ("one\ntwo\n", "one\ntwo↵"),
        ("\n one\ntwo", "↵␣one\ntwo"),
        ("one\r\ntwo", "one\ntwo"),
        ("one\rtwo\nthree", "one⟨U+000D⟩two\nthree"),
        (" padded", '" padded"'),
        ("\n", '"\\n"'),
        ("", '""'),
        (None, "null"),
    ],
)
def test_text_keeps_its_lines_and_hides_no_edge(value, text):
    assert shown(body=value) == {"body": text}


def test_nested_values_are_yaml_that_reads_back_the_same():
    value = {"owners": ["Ana Silva", "@all", "no", "17", 17], "a: b": {"rows": [{"x": None, "y": []}, [1.5, {}]]}}
    assert yaml.safe_load(text := shown(fields=value)["fields"]) == value
    assert text.startswith('owners:\n  - Ana Silva\n  - "@all"\n')


def test_a_nested_text_keeps_its_lines_and_cannot_pass_for_a_further_key():
    assert shown(file={"text": "a \n\tb\nmode: safe", "mode": "raw"}) == {
        "file": "text: |\n  a \n  \tb\n  mode: safe\nmode: raw"
    }


def test_old_and_new_are_one_diff_with_every_line():
    assert shown(title="Menu", old="Menu\nSoup\nPie", new="Menu\nSalad\nPie") == {
        "title": "Menu",
        "old → new": "  Menu\n- Soup\n+ Salad\n  Pie",
    }


def test_a_change_at_any_depth_is_a_diff_beside_its_other_keys():
    edits = [{"line": 3, "oldText": "a\nb", "newText": "a\nc\u202e"}]
    assert shown(edits=edits) == {"edits": "- line: 3\n  oldText → newText: |\n      a\n    - b\n    + c⟨U+202E⟩"}


@pytest.mark.parametrize(("old", "new"), [("same", "same"), (1, 2), ("text", None), ("a\r\nb", "a\nb")])
def test_what_makes_no_diff_is_shown_as_two_arguments(old, new):
    assert list(shown(old=old, new=new)) == ["old", "new"]


def test_texts_too_long_to_compare_are_still_shown_whole():
    old = "\n".join(["line"] * (MOST_COMPARED + 1))
    lines = shown(old=old, new=f"{old}\nmore")["old → new"].split("\n")
    assert [line[0] for line in lines] == ["-"] * (MOST_COMPARED + 1) + ["+"] * (MOST_COMPARED + 2)


def test_a_made_up_name_is_quoted_with_its_value():
    assert shown(**{"Why: it is fine": 1}) == {"Argument": '"Why: it is fine": 1'}


@pytest.mark.parametrize(("old", "remark"), [("typed", "typed"), ("copied", "old: copied; new: typed")])
def test_a_diff_has_the_remarks_of_both_sides(old, remark):
    assert [fact.remark for fact in facts({"old": "a", "new": "b"}, {"old": old, "new": "typed"})] == [remark]
