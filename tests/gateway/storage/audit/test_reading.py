import stat

import pytest

from gateway.core.clock import iso
from gateway.core.errors import ActionError
from seedgate import ConfigError


def listed(books, *options):
    return [entry["seq"] for entry in books.site.cli("audit", "list", *options)]


def test_filters_narrow_the_list_and_combine(books, monkeypatch):
    monkeypatch.setattr("gateway.storage.audit.query.PAGE", 2)
    expected = {
        "": [1, 2, 3, 4, 5],
        "--seed depot": [5],
        "--action call": [4, 5],
        "--action %": [],
        "--actor ana": [2, 4, 5],
        "--actor telegram:user:502": [3],
        "--after 3": [4, 5],
        "--since 90m": [4, 5],
        f"--since {iso(books.site.clock.now() - 9000)}": [3, 4, 5],
        "--seed shop --actor ana --action call": [4],
    }
    assert {options: listed(books, *options.split()) for options in expected} == expected


@pytest.mark.parametrize(("option", "problem"), [("--since=lately", "is no time"), ("--actor=anna", "ana")])
def test_a_bad_filter_says_what_to_write(books, option, problem):
    with pytest.raises(ConfigError, match=problem):
        listed(books, option)


def test_the_head_is_the_last_exported_entry(books):
    head, last = books.site.cli("audit", "head"), books.export()[-1]
    assert (head["seq"], head["hash"], len(head["public_key"])) == (5, last["hash"], 64)


def test_an_export_is_private_even_over_an_older_file(books):
    books.file.write_text("older\n" * 10_000)
    books.file.chmod(0o644)
    assert len(books.export()) == 5
    assert stat.S_IMODE(books.file.stat().st_mode) == 0o600


def test_an_export_to_nowhere_names_the_file(books):
    with pytest.raises(ActionError, match=r"absent.*No such file"):
        books.site.cli("audit", "export", str(books.site.folder / "absent" / "chain.jsonl"))


@pytest.mark.parametrize("command", ["head", "verify", "secret"])
def test_a_project_that_never_ran_has_no_chain_and_gets_no_key(blank, command):
    with pytest.raises(ActionError, match="no audit chain yet"):
        blank.site.cli("audit", command)
    assert listed(blank) == [] and not blank.key_file.parent.exists()
