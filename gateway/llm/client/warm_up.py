"""litellm imports much of itself during its first call, which would hold up the event loop in somebody's turn."""

import contextlib

from gateway.llm.client.sdk import is_loaded, litellm


async def warm_up_litellm() -> None:
    """Make a call that litellm answers by itself, with no request. Only if a model has needed litellm."""
    if is_loaded():
        call = {"model": "openai/rehearsal", "messages": [{"role": "user", "content": "Hi"}], "mock_response": "Hi"}
        with contextlib.suppress(Exception):  # then the first turn is slower, and that is all
            await litellm().acompletion(**call)
