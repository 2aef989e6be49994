import json
import re

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gateway.core.errors import ActionError
from gateway.storage.audit.chain import hash_entry, record
from gateway.storage.audit.verification import BrokenChain
from seedgate import ConfigError
from tests.manual import ROOT

FORGER = Ed25519PrivateKey.from_private_bytes(bytes(32))
PAGE = ROOT / "docs/guides/audit.md"


def rebuilt(entries, start, sign):
    """What a forger can do after a change: mend every number and hash from there on."""
    for n in range(start, len(entries)):
        entries[n] |= {"seq": n + 1, "previous": entries[n - 1]["hash"]}
        entries[n]["hash"] = hash_entry(entries[n])
        if sign:
            entries[n]["signature"] = FORGER.sign(bytes.fromhex(entries[n]["hash"])).hex()


def changed(index, **fields):
    return lambda entries: entries[index].update(fields)


def move_text_into_salt(entries):
    entries[1] |= {"salt": entries[1]["salt"] + "Do not ", "text": entries[1]["text"].removeprefix("Do not ")}


FORGERIES = {
    "actor": (changed(2, actor="telegram:user:666"), "3 was changed"),
    "time": (changed(2, at="2020-01-01T00:00:00.000Z"), "3 was changed"),
    "details": (changed(2, details={"choice": "deny"}), "3 was changed"),
    "first removed": (lambda entries: entries.pop(0), "1 is missing"),
    "removed": (lambda entries: entries.pop(2), "3 is missing"),
    "reordered": (lambda entries: entries.insert(1, entries.pop(2)), "2 is missing or out of order"),
    "repeated": (lambda entries: entries.insert(2, entries[1]), "3 is missing or out of order"),
    "rehashed": (lambda entries: (entries.pop(2), rebuilt(entries, 2, sign=False)), "3 was not signed"),
    "re-signed": (lambda entries: (entries.pop(2), rebuilt(entries, 2, sign=True)), "3 was not signed"),
    "text": (changed(1, text="Do refund"), "2 has a text that was changed"),
    "text added": (changed(2, text="I agree", salt=""), "3 has a text that was changed"),
    "text moved into the salt": (move_text_into_salt, "2 has a text that was changed"),
}
MALFORMED = {
    "field added": (changed(2, approved=True), "3 was changed"),
    "field dropped": (lambda entries: entries[2].pop("seed"), "3 lacks a field"),
    "signature": (changed(2, signature="xyz"), "3 lacks a field"),
    "salt": (changed(1, salt=None), "2 lacks a field"),
}


@pytest.fixture
def key(books):
    return books.site.cli("audit", "head")["public_key"]


def test_each_forgery_fails_and_is_named(books):
    for forge, problem in (FORGERIES | MALFORMED).values():
        forge(entries := books.export())
        with pytest.raises(BrokenChain, match=f"Entry {problem}"):
            books.verify(entries)


def test_an_export_verifies_with_the_public_key_and_no_project(books, key):
    entries = books.export()
    (books.site.folder / "gateway.yaml").unlink()
    assert books.verify(entries, f"--public-key={key.upper()}")["entries"] == 5
    with pytest.raises(BrokenChain, match="Entry 1 was not signed"):
        books.verify(entries, f"--public-key={FORGER.public_key().public_bytes_raw().hex()}")


def test_a_cut_off_tail_shows_only_against_a_published_head(books):
    entries = books.export()
    head = f"--head={entries[3]['hash']}"
    assert books.verify(entries, head)["ok"] and books.verify(entries[:3])["ok"]
    with pytest.raises(BrokenChain, match="Entry 4 and all after it are missing"):
        books.verify(entries[:3], head)


def test_entries_signed_after_a_cut_do_not_join_the_old_tail(books):
    old = books.export()
    books.sql("DELETE FROM audit WHERE seq > 2")
    books.write(record, "vote", "shop", None)
    with pytest.raises(BrokenChain, match="Entry 4 does not follow"):
        books.verify(books.export() + old[3:])


@pytest.mark.parametrize("option", ["--head=", "--head=abc", "--public-key=", "--public-key=" + "z" * 64])
def test_a_malformed_key_or_head_is_refused_and_never_skipped(books, option):
    with pytest.raises(ConfigError, match="64 hexadecimal digits"):
        books.verify(books.export(), option)


def test_the_chain_verifies_without_its_texts(books):
    assert books.verify(books.export("--no-text"))["ok"] and "refund Zo" not in books.file.read_text()
    books.sql("DELETE FROM audit_texts")
    assert books.site.cli("audit", "verify")["entries"] == 5
    assert {entry["text"] for entry in books.export()} == {None}


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE audit SET actor = 'telegram:user:666' WHERE seq = 3", "3 was changed"),
        ("UPDATE audit SET details = '{broken' WHERE seq = 3", "3 was changed"),
        ("DELETE FROM audit WHERE seq = 3", "3 is missing"),
        ("UPDATE audit_texts SET text = 'Do refund' WHERE seq = 2", "2 has a text"),
    ],
)
def test_a_change_in_the_database_fails_the_live_chain(books, statement, problem):
    books.sql(statement)
    with pytest.raises(BrokenChain, match=f"Entry {problem}"):
        books.site.cli("audit", "verify")


def test_a_file_that_is_no_export_fails_cleanly(books, key):
    first = json.dumps(books.export()[0]).encode()
    twice = b'{"action": "vote", ' + first[1:]
    for garbage in (b"", b"\n\n", b"hello", b"[1]", b"{}", b"\xff\xfe\x00\x80", b"[" * 100_000, first[:-9], twice):
        books.file.write_bytes(garbage)
        with pytest.raises(BrokenChain, match="Entry 1 "):
            books.site.cli("audit", "verify", str(books.file), f"--public-key={key}")
    with pytest.raises(ActionError, match="Is a directory"):
        books.site.cli("audit", "verify", str(books.site.folder), f"--public-key={key}")


def test_the_verifier_on_the_page_agrees(books, key, monkeypatch, capsys):
    (program,) = (code for code in re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text()) if "Ed25519" in code)
    monkeypatch.setattr("sys.argv", ["verify.py", str(books.file), key])

    def run(entries):
        books.file.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
        exec(program, {})

    for entries in (books.export(), books.export("--no-text")):
        run(entries)
        assert capsys.readouterr().out.strip() == entries[-1]["hash"]
    for forge, _ in FORGERIES.values():
        forge(entries := books.export())
        with pytest.raises((AssertionError, InvalidSignature)):
            run(entries)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE audit SET about = NULL", "2 is not filed under its turn"),
        ("UPDATE audit SET about = 't1' WHERE seq = 3", "3 is not filed under its turn"),
        ("UPDATE audit_texts SET person = 'telegram:user:502' WHERE seq = 4", "4 has its text filed under another"),
        ("UPDATE audit_texts SET salt = substr(salt, 1, 32)", "2 has a text that was changed"),
        (
            "INSERT INTO audit (seq, at, action, details, previous, hash, signature, about)"
            " VALUES (0, '2027', 'vote', '{}', '', '', '', 't1')",
            "1 was changed",
        ),
    ],
)
def test_what_entries_are_found_by_is_checked_too(books, statement, problem):
    books.sql(statement)
    with pytest.raises(BrokenChain, match=problem):
        books.site.cli("audit", "verify")
