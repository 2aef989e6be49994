import asyncio
import inspect
import json
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.core.addresses import Address
from gateway.core.clock import format_duration, parse_duration
from gateway.core.people import OPERATOR, Actor, People
from gateway.core.secrets import Secrets, secrets_in
from gateway.core.threads import in_own_thread, without_blocking


@pytest.mark.parametrize(
    ("written", "seconds"), [("90s", 90), ("1h30m", 5400), ("1H 30M", 5400), ("7d", 604800), ("1.5", 1.5), (45, 45)]
)
def test_a_duration(written, seconds):
    assert parse_duration(written) == seconds


@pytest.mark.parametrize("written", ["", "0", "-5", "1h30", "5ms", "1,5h", "1e3", "h", "9999d", True, None, [1]])
def test_what_is_no_duration_is_refused_and_not_guessed(written):
    with pytest.raises(ValueError, match="Write"):
        parse_duration(written)


@given(st.integers(1, 3650 * 86400))
def test_a_formatted_duration_reads_back(seconds):
    assert parse_duration(format_duration(seconds)) == seconds


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ("work:C01", ("work", "C01", None)),
        ("work:C01/1700.0001", ("work", "C01", "1700.0001")),
        (" work : User : U1 ", ("work", "user:U1", None)),
        ("work:DM", ("work", "dm", None)),
        ("work:*", ("work", "*", None)),
    ],
)
def test_an_address(written, parts):
    assert Address.parse(written) == parts == Address.parse(str(Address(*parts)))


@pytest.mark.parametrize("written", ["general", "work:", ":C01", "work:dm/5", "work:role:1", "work:a b", "work:a/b/c"])
def test_what_is_no_address(written):
    with pytest.raises(ValueError, match="Write account:ID"):
        Address.parse(written)


def test_a_person_is_one_across_accounts_and_a_display_name_is_nobody():
    people = People({"ana": ["work:user:U1", "chat:user:5"]})
    ana, impostor = Actor(id="chat:user:5", name="A."), Actor(id="chat:user:6", name="ana", roles={"chat:role:9"})
    assert people.is_among(ana, ["work:user:U1"]) and people.is_among(impostor, ["chat:role:9"])
    assert not people.is_among(impostor, ["ana"])
    assert [people.label(actor) for actor in (ana, impostor, OPERATOR)] == ["ana", "ana (chat:user:6)", "operator"]


def test_a_secret_is_masked_in_every_form_that_it_travels_in():
    secrets = Secrets(["4242:FAKE-TOKEN", 'pa"ss\\word', "none"])
    assert secrets.mask("/bot4242%3AFAKE-TOKEN/x, FAKE-TOKEN, none") == "/bot[secret]/x, [secret], none"
    assert secrets.mask(json.dumps(['pa"ss\\word'])) == '["[secret]"]'
    assert secrets.mask_all({"4242:FAKE-TOKEN": [1, "\0\ud800"]}) == {"[secret]": [1, "\ufffd?"]}


def test_secrets_are_told_from_other_variables():
    secret = {
        "OPENAI_API_KEY": "a",
        "PGPASSWORD": "b",
        "BOT_TOKEN": "c",
        "DB": "pg://u:d@e@h/x",
        "DSN": "pg://h?password=f",
    }
    plain = {"KEYBOARD": "x", "MAX_TOKENS": "y", "SITE": "https://host:80/a@b"}
    assert set(secrets_in(secret | plain)) == {"a", "b", "c", "d@e", "f"}


def cancelled():
    raise asyncio.CancelledError


@pytest.mark.parametrize("function", [sys.exit, lambda: next(iter(())), cancelled])
async def test_what_asyncio_would_take_personally_leaves_a_thread_as_an_ordinary_error(function):
    with pytest.raises(RuntimeError):
        await in_own_thread(function)


async def test_a_coroutine_that_comes_after_its_caller_has_left_is_closed():
    left, late, before = threading.Event(), asyncio.sleep(0), set(threading.enumerate())
    caller = asyncio.create_task(without_blocking(lambda: left.wait() and late))
    await asyncio.sleep(0)
    (thread,) = set(threading.enumerate()) - before
    caller.cancel()
    await asyncio.wait([caller])
    left.set()
    thread.join()
    assert inspect.getcoroutinestate(late) == inspect.CORO_CLOSED
