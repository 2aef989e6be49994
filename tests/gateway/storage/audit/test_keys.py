import stat

import pytest

from gateway.storage.audit.chain import record
from gateway.storage.audit.keys import OUTPUT_VARIABLE, VARIABLE, Keys
from seedgate import ConfigError


def test_a_key_is_generated_once_for_its_owner_alone(books):
    first = books.key_file.read_text()
    books.write(record, "later", None, None)
    assert books.key_file.read_text() == first and len(first.strip()) >= 43
    assert stat.S_IMODE(books.key_file.stat().st_mode) == 0o600
    assert not list(books.key_file.parent.glob("tmp*"))
    assert books.site.cli("audit", "verify")["entries"] == 6


def test_a_key_from_the_environment_leaves_no_file_and_is_not_needed_for_reading(blank, monkeypatch):
    monkeypatch.setenv(VARIABLE, "a long enough phrase")
    blank.write(record, "first", None, None)
    monkeypatch.delenv(VARIABLE)
    assert blank.site.cli("audit", "verify")["entries"] == 1
    assert not blank.key_file.exists()


def test_a_generated_key_can_move_into_the_environment(books, monkeypatch):
    monkeypatch.setenv(VARIABLE, books.key_file.read_text().strip())
    books.key_file.unlink()
    books.write(record, "later", None, None)
    assert books.site.cli("audit", "verify")["entries"] == 6


async def test_a_start_with_another_key_is_refused_without_showing_it(books, monkeypatch):
    monkeypatch.setenv(VARIABLE, "not the first key")
    with pytest.raises(ConfigError, match=f"another key than {VARIABLE}") as refusal:
        await books.site.start()
    assert "not the first key" not in str(refusal.value)
    assert books.site.cli("audit", "head")["seq"] == 5


def test_a_missing_key_file_is_not_replaced(books):
    books.key_file.unlink()
    with pytest.raises(ConfigError, match="key is missing"):
        books.write(record, "later", None, None)
    assert not books.key_file.exists()


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [(lambda file: file.write_text("\n"), "is empty"), (lambda file: file.mkdir(), "cannot be used")],
)
def test_a_spoilt_key_file_starts_no_chain(blank, spoil, problem):
    blank.key_file.parent.mkdir()
    spoil(blank.key_file)
    with pytest.raises(ConfigError, match=problem):
        blank.write(record, "first", None, None)


def test_with_a_shared_database_the_key_has_to_be_given():
    with pytest.raises(ConfigError, match=f"Set {VARIABLE}"):
        Keys({}, None).sign(b"digest")


def test_the_secret_of_answers_is_derived_unless_it_is_given(books, monkeypatch):
    derived = books.site.cli("audit", "secret")["secret"]
    assert derived == books.site.cli("audit", "secret")["secret"] != books.key_file.read_text().strip()
    monkeypatch.setenv(OUTPUT_VARIABLE, "shared with a verifier")
    assert books.site.cli("audit", "secret") == {"secret": "shared with a verifier"}


def test_no_secret_is_derived_from_the_wrong_key(books, monkeypatch):
    monkeypatch.setenv(VARIABLE, "not the first key")
    with pytest.raises(ConfigError, match="another key"):
        books.site.cli("audit", "secret")
