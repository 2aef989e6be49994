import asyncio
import sys
import threading
from datetime import date

import pytest

from gateway.core.secrets import Secrets
from gateway.core.tool.execution import LONGEST_RESULT, Result, run
from seedgate import File, ToolContext, ToolError, tool

CONTEXT = ToolContext("post", "ana", "work:C1", "turn-0", ("ravi",))
SECRET = 'top"secret-key'


async def result_of(function, seconds=30, **options):
    return await run(tool(name="probe", **options)(function), {}, CONTEXT, seconds, Secrets([SECRET]))


def raising(error, awaited):
    def plain():
        raise error

    async def coroutine():
        raise error

    return coroutine if awaited else plain


async def test_a_plain_function_gets_its_context_in_another_thread():
    def where(who: ToolContext):
        return [who == CONTEXT, threading.current_thread() is threading.main_thread()]

    assert await result_of(where) == Result("[true,false]")


def circular():
    (loop := []).append(loop)
    return loop


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "Done."),
        ("", "Done."),
        (0, "0"),
        ([], "[]"),
        ({"day": date(2027, 1, 4), 1: "é"}, '{"day":"2027-01-04","1":"é"}'),
        ({"key": SECRET}, '{"key":"[secret]"}'),
        ("a\0b\ud800", "a\ufffdb?"),
        (["\ud800"], '["?"]'),
        (int, "\"<class 'int'>\""),
        (circular(), "[[[[[[[...]]]]]]]"),
    ],
    ids=lambda value: type(value).__name__,
)
async def test_whatever_is_returned_becomes_text_and_counts_as_done(value, text):
    assert await result_of(lambda: value) == Result(text)


async def test_a_huge_result_is_cut_and_marked():
    text = (await result_of(lambda: "x" * 2_000_000)).text
    assert len(text) < LONGEST_RESULT + 100 and text.endswith("of 2,000,000 characters are shown]")


@pytest.mark.parametrize("awaited", [True, False])
@pytest.mark.parametrize(
    ("error", "told"),
    [
        (ToolError("no such parcel"), "Error: no such parcel"),
        (ValueError(SECRET), "ValueError: [secret]"),
        (TimeoutError("its own"), "TimeoutError: its own"),
        (asyncio.CancelledError(), "CancelledError"),
        (SystemExit(3), "SystemExit"),
        (StopIteration(), "StopIteration"),
    ],
    ids=repr,
)
async def test_whatever_is_raised_goes_back_to_the_model(error, told, awaited):
    result = await result_of(raising(error, awaited))
    assert result.ending == "failed" and told in result.text


async def test_cancelling_the_caller_still_cancels():
    started = asyncio.Event()

    async def endless():
        started.set()
        await asyncio.Future()

    running = asyncio.create_task(result_of(endless))
    await started.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running


@pytest.mark.parametrize(
    ("options", "ending"), [({}, "unknown"), ({"read_only": True}, "failed"), ({"idempotent": True}, "unknown")]
)
async def test_after_a_time_out_the_outcome_of_what_still_runs_is_unknown_unless_it_only_reads(options, ending):
    release = threading.Event()
    result = await result_of(lambda: release.wait(), 0.01, **options)
    release.set()
    assert result.ending == ending and "timed out after 0.01s" in result.text


async def test_a_tool_with_too_many_calls_that_overran_is_refused(monkeypatch):
    monkeypatch.setattr("gateway.core.tool.execution.MOST_OVERRUNS", 1)
    release = threading.Event()

    def stuck():
        release.wait()

    await result_of(stuck, 0.01, read_only=True)
    refusal = await result_of(stuck, read_only=True)
    release.set()
    assert refusal.text.startswith("Refused") and "still running" in refusal.text


async def test_a_tool_s_own_time_out_wins_and_an_error_in_its_clean_up_does_not_hide_it():
    async def untidy():
        try:
            await asyncio.Future()
        finally:
            raise ToolError("aborted")

    assert (await result_of(untidy, sys.maxsize, timeout=0.01)).ending == "unknown"


@pytest.mark.parametrize("flag", ["open_world", "untrusted"])
async def test_what_comes_from_outside_is_untrusted_and_so_are_its_errors(flag):
    for function in (lambda: "page", raising(ToolError("page"), awaited=True)):
        assert (await result_of(function, **{flag: True})).untrusted


async def test_files_go_to_the_chat_without_secrets_and_the_model_hears_of_them():
    result = await result_of(lambda: ["Two rows.", File("rows.csv", f"key,{SECRET}".encode())])
    assert result == Result(
        "Two rows.\nMade the file rows.csv for the chat.", files=(File("rows.csv", b"key,[secret]"),)
    )


async def test_a_file_of_text_says_that_it_needs_bytes():
    assert "text.encode()" in (await result_of(lambda: File("rows.csv", "a,b"))).text
