"""What a failed model call means. Providers say most of it only in words."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from gateway.agent.loop.agent import ModelDown
from gateway.core.clock import backoff

RUN = 3  # words in a row. Fewer are often shared by chance

_ESCAPE = re.compile(r"\\{1,4}(?:u([0-9a-fA-F]{4})|[nrt])")
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+")  # where no spaces are written, each character is a word

_NO_KEY = re.compile(r"(?i)missing (credentials|\w+ api key)|api_key client option must be set")
_NO_TOOLS = re.compile(
    r"(?i)(not support|unsupported|no endpoints).{0,60}\b(tools(?![.\[]\w)|tool (use|call)|function.?calling)"
    r"|tools.{0,20}not supported"
)
_IMAGES = re.compile(r"(?i)image|\bvision|multimodal")
_NEVER = re.compile(r"(?i)not support|only supported|not a multimodal|no endpoints")
_POLICY = re.compile(r"(?i)content.?(policy|filter)|safety system|usage polic")
_CLASS_NAMES = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)(?::| -) )+")


def redact_request(error: str, sent: Iterable[str]) -> str:
    """`error` with an ellipsis wherever it repeats a run of words from `sent`, or the whole of a shorter text."""
    found = list(_WORD.finditer(plain := _unescaped(error)))
    words = [each[0] for each in found]
    own = {run for length in range(1, RUN + 1) for run in _runs(words, length)}
    shared: set[tuple[str, ...]] = set()
    for text in sent:
        theirs = _WORD.findall(_unescaped(text))
        shared |= own.intersection(_runs(theirs, min(RUN, len(theirs))))
    if not shared:
        return error
    hidden = [False] * len(plain)
    for length in range(1, RUN + 1):
        for first, run in enumerate(_runs(words, length)):
            if run in shared:
                start, end = found[first].start(), found[first + length - 1].end()
                hidden[start:end] = [True] * (end - start)
    stretches = itertools.groupby(range(len(plain)), hidden.__getitem__)
    return "".join("…" if is_hidden else "".join(plain[at] for at in stretch) for is_hidden, stretch in stretches)


def texts_in(value: object) -> Iterator[str]:
    """All that was written in chat messages, tool arguments included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        yield from texts_in([value.get(key) for key in ("content", "text", "tool_calls", "function", "arguments")])


def _runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)


class Unavailable(ModelDown):
    """A failure that allows a fallback.

    The fault is this model's and not the request's, and nothing has streamed, so another model could answer.
    """


class CallbackFailed(Exception):
    """A failure of a function model.

    A program's own model raised. Whether to try again is for that program to decide.
    """


def describe(error: Exception, sent: Iterable[str] = ()) -> str:
    """Without the class names and the traceback that litellm wraps a provider's words in, or any echo of `sent`."""
    text = _CLASS_NAMES.sub("", str(error).partition("Traceback (most recent")[0]).strip()
    if _NO_KEY.search(text):
        variable = re.search(r"[A-Z_]+_API_KEY", text)
        return f"there is no API key. Set {variable[0] if variable else 'the provider’s variable'}, or `model.api_key`"
    return redact_request(text, sent) or type(error).__name__


def pause_after(error: Exception, attempt: int) -> float | None:
    """How long to wait before the next attempt, or None if it would fail in the same way."""
    if _is_refusal(error) or _NO_KEY.search(str(error)) or isinstance(error, CallbackFailed):
        return None
    asked = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
    return float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else backoff(attempt, first=0.5)


def is_replaceable(error: Exception) -> bool:
    """All but a request that is refused as malformed. A key, a bill and a content policy are the provider's own."""
    return (
        not _is_refusal(error)
        or getattr(error, "status_code", None) in (401, 402, 403)
        or _is_a(error, "ContentPolicyViolationError", "PaymentRequiredError")
        or bool(_NO_KEY.search(str(error)) or _POLICY.search(str(error)))
    )


def is_too_long(error: Exception) -> bool:
    return _is_a(error, "ContextWindowExceededError")


def may_be_billed(error: BaseException) -> bool:
    """Whether it was we who stopped waiting, while the provider may have been at work."""
    return not isinstance(error, Exception) or isinstance(error, TimeoutError) or _is_a(error, "Timeout")


def refuses_tools(error: Exception) -> bool:
    return _is_refusal(error) and bool(_NO_TOOLS.search(str(error)))


def refuses_an_image(error: Exception) -> bool:
    return _is_refusal(error) and bool(_IMAGES.search(str(error)))


def refuses_all_images(error: Exception) -> bool:
    return refuses_an_image(error) and bool(_NEVER.search(str(error)))


def _is_a(error: Exception, *names: str) -> bool:
    """By name, so that a program with a model of its own never imports litellm."""
    return any(kind.__name__ in names for kind in type(error).__mro__)


def _is_refusal(error: Exception) -> bool:
    status = getattr(error, "status_code", None)
    return isinstance(status, int) and 400 <= status < 500 and status not in (408, 409, 429)
