"""The floor: a bare aiogram + litellm bot, with no storage, guard or formatting. `benchmarks.overhead` starts it."""

import asyncio
import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from aiogram import Bot, Dispatcher
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.types import Message


async def main(settings: dict[str, Any]) -> None:
    # Or the import would download a price list.
    os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
    import litellm

    model, account = settings["model"], settings["account"]
    chats: defaultdict[int, list[object]] = defaultdict(lambda: list(settings["messages"]))
    dispatcher = Dispatcher()

    @dispatcher.message()
    async def answer(message: Message) -> None:
        messages = chats[message.chat.id]
        messages.append({"role": "user", "content": message.text})
        response = await litellm.acompletion(
            model=model["name"],
            api_base=model["api_base"],
            api_key=model["api_key"],
            messages=messages,
            tools=settings["tools"],
        )
        text = response.choices[0].message.content
        messages.append({"role": "assistant", "content": text})
        await message.answer(text)

    session = AiohttpSession(api=TelegramAPIServer.from_base(account["api_url"]))
    await dispatcher.start_polling(Bot(account["token"], session))


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path("floor.json").read_text())))
