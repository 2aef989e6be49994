"""litellm's record of a call, less the work whose result nobody reads.

This leans on litellm's insides. If an upgrade renames one of them, calls only get slower, and a test says so.
"""

import uuid
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from gateway.llm.client.sdk import litellm

CALLBACK_LISTS = ("callbacks", "success_callback", "_async_success_callback")


class Bookkeeper:
    """It serves one model."""

    def __init__(self) -> None:
        self._unpriced: str | None = None

    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """A chat completion's arguments. They stay as they are in a program that has given litellm a callback."""
        sdk = litellm()
        if any(getattr(sdk, name, None) for name in CALLBACK_LISTS):
            return arguments
        now = datetime.now()  # noqa: DTZ005 (litellm subtracts it from a local time)
        # litellm's own proxy makes the record ahead of the call in this way.
        record, arguments = sdk.utils.function_setup(
            "acompletion", sdk.utils.Rules(), now, litellm_call_id=str(uuid.uuid4()), **arguments
        )
        cost = partial(self._cost, record.response_cost_calculator)
        vars(record).update(FOR_CALLBACKS, response_cost_calculator=cost)
        return {**arguments, "litellm_logging_obj": record}

    def _cost(self, calculate: Callable[..., float | None], result: Any, *args: Any, **kwargs: Any) -> float | None:
        if isinstance(result, litellm().CustomStreamWrapper):
            return None  # it has not been read yet. To price it, litellm would load a tokenizer on the event loop
        if not isinstance(result, litellm().ModelResponse) or _states_its_cost(result):
            return calculate(result, *args, **kwargs)
        if result.model and result.model == self._unpriced:
            return None  # the search for a price that is not listed is the slowest part of a call
        cost = calculate(result, *args, **kwargs)
        if not cost and getattr(getattr(result, "usage", None), "completion_tokens", None):
            self._unpriced = result.model
        return cost


def _states_its_cost(response: Any) -> bool:
    """As OpenRouter and litellm's proxy do."""
    hidden = response._hidden_params
    return (
        getattr(getattr(response, "usage", None), "cost", None) is not None
        or hidden.get("response_cost") is not None
        or any("cost" in name for name in hidden.get("additional_headers") or ())
    )


def _skip(*args: object, **kwargs: object) -> None:
    pass


async def _skip_async(*args: object, **kwargs: object) -> None:
    pass


FOR_CALLBACKS = {
    "async_success_handler": _skip_async,
    "handle_sync_success_callbacks_for_async_calls": _skip,
    "_record_zero_cost_diagnostic": _skip,
}
"""These copy the messages into a payload for the logging callbacks and price it again, even if there are none."""
