"""One call, with a validated result. Like every example, it uses the provider whose key is in the environment."""

import asyncio

from pydantic import BaseModel

from seedgate import generate_text


class Order(BaseModel):
    item: str
    count: int


async def main() -> None:
    answer = await generate_text("Two rye loaves, please.", system="Write down the order.", output=Order)
    print(answer.output, f"({answer.usage.total_tokens} tokens)")


if __name__ == "__main__":
    asyncio.run(main())
