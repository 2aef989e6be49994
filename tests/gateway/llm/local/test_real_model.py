"""A real model, from Hugging Face through conversion and llama.cpp to litellm."""

import json
import os
from contextlib import AsyncExitStack

import pytest

from gateway.llm.client.sdk import litellm
from gateway.llm.local.errors import LocalModelError
from gateway.llm.local.server import serve

WEATHER = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Get the weather in a city.",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    },
}


async def reply(endpoint, messages, stream):
    response = await litellm().acompletion(
        model=endpoint.name,
        api_base=endpoint.api_base,
        api_key=endpoint.api_key,
        messages=messages,
        tools=[WEATHER],
        max_tokens=40,
        stream=stream,
    )
    if stream:
        response = litellm().stream_chunk_builder([chunk async for chunk in response])
    return response.choices[0].message


@pytest.mark.timeout(900)  # the first run downloads 270 MB
async def test_a_turn_with_a_tool_call():
    async with AsyncExitStack() as stack:
        try:
            endpoint = await stack.enter_async_context(serve("HuggingFaceTB/SmolLM2-135M-Instruct"))
        except LocalModelError as error:
            if "Hugging Face" in str(error) and not os.environ.get("CI"):
                pytest.skip(str(error))
            raise

        messages = [{"role": "user", "content": "Get the weather in Paris."}]
        for stream in (False, True):
            asked = await reply(endpoint, messages, stream)
            (call,) = asked.tool_calls
            assert (call.function.name, json.loads(call.function.arguments)) == ("get_weather", {"city": "Paris"})

        result = {"role": "tool", "tool_call_id": call.id, "content": "It is snowing in Paris."}
        messages += [asked.model_dump(exclude_none=True), result]
        answer = await reply(endpoint, messages, stream=True)
        assert "snow" in answer.content
