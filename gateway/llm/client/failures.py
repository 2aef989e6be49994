"""What a failed model call means. Providers say most of it only in words."""

import ast
import contextlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from channels.backoff import backoff
from gateway.agent.loop.agent import ModelDown
from gateway.llm.client import remedies
from gateway.llm.client.remedies import Remedy

LONGEST = 1000  # characters of an error that is a whole page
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
_TOO_LONG = re.compile(
    r"(?i)context_length_exceeded|maximum context length|(prompt|input) is too long|reduce the length of the messages"
    r"|(exceed|overflow|greater than|longer than).{0,60}(context (size|window|length|limit)|maximum model length)"
    r"|context length of only|input token count.{0,30}exceeds"
)
_OVER_THE_PLAN = re.compile(r"(?i)request too large")  # for the tokens that the account may use in a minute
_SPENT = re.compile(
    r"(?i)credit balance|insufficient.(quota|credits?|balance|funds)|spend(ing)?.(cap|limit)|api usage limits"
    r"|billing.hard.limit"
)
_RETIRED = re.compile(r"(?i)model_decommissioned|model_not_found|\bmodel\b.{0,80}(decommissioned|has been retired)")
_BAD_CALL = re.compile(r"(?i)tool_use_failed|output_parse_failed|failed to call a function")
_THINKING = re.compile(r"(?i)thinking\W+block")
_TEMPERATURE = re.compile(
    r"(?i)(unsupported|(not|n't) support).{0,20}temperature|temperature.{0,40}(not support|deprecated|only be set)"
)
_ROLES = re.compile(r"(?i)must alternate|should alternate|unexpected role|successive user or assistant")
_NO_GOOGLE_AUTH = re.compile(
    r"(?i)no module named '(google|vertexai)|google cloud sdk not found|install.{0,20}google-auth"
)
_RETRY_DELAY = re.compile(r"retryDelay\W+([0-9]+(?:\.[0-9]+)?)s")
_BYTES = re.compile(r"""\bb('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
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


class CallFailed(ModelDown):
    """A failure of a call that was made."""

    def __init__(self, cause: str, remedy: Remedy = remedies.REQUEST) -> None:
        super().__init__(cause)
        self.remedy, self.advice = remedy, remedy.advice


class Unavailable(CallFailed):
    """A failure that allows a fallback.

    The fault is this model's and not the request's, and nothing has streamed, so another model could answer.
    """


class OutOfService(Unavailable):
    """A failure that lasts until an operator acts: a wrong key, spent credit or a retired model."""


class CallbackFailed(Exception):
    """A failure of a function model.

    A program's own model raised. Whether to try again is for that program to decide.
    """


class ProviderError(Exception):
    """A failure for which the SDK raises nothing, such as an error that came with the status 200."""

    def __init__(self, body: object) -> None:
        super().__init__(body)
        self.body = body


def describe(error: Exception, sent: Iterable[str] = ()) -> str:
    """The provider's own words, less any echo of `sent`."""
    text = _words(error)
    if _NO_KEY.search(text):
        variable = re.search(r"[A-Z_]+_API_KEY", text)
        return f"there is no API key. Set {variable[0] if variable else 'the provider’s variable'}, or `model.api_key`"
    if _NO_GOOGLE_AUTH.search(text):
        return "Vertex AI needs `pip install 'google-auth[requests]'`. Or name the model gemini/NAME, with an `api_key`"
    return redact_request(text, sent) or type(error).__name__


def remedy_for(error: Exception) -> Remedy:
    if is_lasting(error):
        if _status(error) == 404 or _says(error, _RETIRED):
            return remedies.NAME
        return remedies.KEY if _status(error) == 401 or _says(error, _NO_KEY, _NO_GOOGLE_AUTH) else remedies.CREDIT
    if is_too_long(error) or _says(error, _POLICY, _BAD_CALL):
        return remedies.REQUEST
    if _is_refusal(error):
        return remedies.KEY if _status(error) == 403 else remedies.REQUEST
    if may_be_billed(error):
        return remedies.SILENT
    if _status(error) == 429:
        return remedies.BUSY
    is_cut_off = isinstance(error, OSError) or _is_a(error, "APIConnectionError", "TransportError")
    return remedies.UNREACHABLE if is_cut_off else remedies.SERVER


def pause_after(error: Exception, attempt: int) -> float | None:
    """How long to wait before the next attempt, or None if it would fail in the same way."""
    if _is_refusal(error) or is_lasting(error) or is_too_long(error) or isinstance(error, CallbackFailed):
        return None
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", {})
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked := str(headers.get("retry-after", ""))):
        return float(asked)
    return float(delay[1]) if (delay := _RETRY_DELAY.search(str(error))) else backoff(attempt, first=0.5)


def is_replaceable(error: Exception) -> bool:
    """All but a request that is refused as malformed. A key, a bill and a content policy are the provider's own."""
    return (
        not _is_refusal(error)
        or is_lasting(error)
        or _status(error) in (403, 413)
        or _is_a(error, "ContentPolicyViolationError")
        or _says(error, _POLICY)
    )


def is_lasting(error: Exception) -> bool:
    return (
        _status(error) in (401, 402, 404)
        or _is_a(error, "PaymentRequiredError")
        or _says(error, _NO_KEY, _NO_GOOGLE_AUTH, _SPENT, _RETIRED)
    )


def is_too_long(error: Exception) -> bool:
    return (
        _is_a(error, "ContextWindowExceededError") or _status(error) == 413 or _says(error, _TOO_LONG, _OVER_THE_PLAN)
    )


def may_be_billed(error: BaseException) -> bool:
    """Whether it was we who stopped waiting, while the provider may have been at work."""
    timed_out = isinstance(error, TimeoutError) or _is_a(error, "Timeout", "APITimeoutError")
    return timed_out or not isinstance(error, Exception)


def refuses_tools(error: Exception) -> bool:
    return _is_refusal(error) and _says(error, _NO_TOOLS)


def refuses_an_image(error: Exception) -> bool:
    return _is_refusal(error) and _says(error, _IMAGES)


def refuses_all_images(error: Exception) -> bool:
    return refuses_an_image(error) and _says(error, _NEVER)


def refuses_temperature(error: Exception) -> bool:
    return _is_refusal(error) and _says(error, _TEMPERATURE)


def refuses_thinking(error: Exception) -> bool:
    return _is_refusal(error) and _says(error, _THINKING)


def wants_alternating_roles(error: Exception) -> bool:
    """A chat template raises this, which some servers report as a fault of their own."""
    return _says(error, _ROLES)


def _is_a(error: BaseException, *names: str) -> bool:
    """By name, so that no SDK is imported for it."""
    return any(kind.__name__ in names for kind in type(error).__mro__)


def _is_refusal(error: Exception) -> bool:
    """Groq refuses a tool call that its own model got wrong, which is no fault of the request."""
    status = _status(error)
    return 400 <= status < 500 and status not in (408, 409, 429) and not _says(error, _BAD_CALL)


def _status(error: Exception) -> int:
    """An error in a stream has its status in its body."""
    body = _body(error)
    found = (getattr(error, "status_code", None), body.get("status_code"), body.get("code"))
    return next((status for status in found if isinstance(status, int)), 0)


def _says(error: Exception, *patterns: re.Pattern[str]) -> bool:
    text = f"{_words(error)} {_body(error).get('code')} {_body(error).get('type')}"
    return not isinstance(error, CallbackFailed) and any(pattern.search(text) for pattern in patterns)


def _words(error: Exception) -> str:
    """Without the class names, the traceback and the JSON that they come wrapped in."""
    body = _body(error)
    words = body.get("message") or body.get("detail")
    if isinstance(metadata := body.get("metadata"), dict) and metadata.get("raw"):  # from behind OpenRouter
        return f"{words}: {_words(Exception(metadata['raw']))}"
    if words:
        return _CLASS_NAMES.sub("", str(words))
    if _is_a(error, "APIConnectionError") and not hasattr(error, "llm_provider") and error.__cause__:
        return f"the connection failed: {str(error.__cause__) or type(error.__cause__).__name__}"
    return _CLASS_NAMES.sub("", _text(error)).strip()[:LONGEST]


def _text(error: Exception) -> str:
    text = str(error).partition("Traceback (most recent")[0]
    with contextlib.suppress(ValueError, SyntaxError):  # litellm writes a streamed error as Python's bytes
        text = _BYTES.sub(lambda found: ast.literal_eval(found[0]).decode(), text)
    return text


def _body(error: Exception) -> dict[str, Any]:
    """The provider's error object: the SDK's copy, or else the one in the error's text."""
    body = getattr(error, "body", None)
    if not body and not isinstance(error, CallbackFailed):
        with contextlib.suppress(ValueError):
            body, _ = json.JSONDecoder(strict=False).raw_decode(text := _text(error), text.index("{"))
    body = body[0] if body and isinstance(body, list) else body
    while isinstance(body, dict) and body.get("error") and not body.get("message"):
        body = body["error"]
    return body if isinstance(body, dict) else {"message": body[:LONGEST] if isinstance(body, str) else None}
