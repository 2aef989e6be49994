"""An answer as it arrives, after a tool that only reads and so needs no approval."""

import asyncio

from seedgate import stream_text, tool


@tool(read_only=True)
def lookup_order(order: int) -> dict[str, object]:
    """Look up an order."""
    return {"order": order, "state": "shipped"}


async def main() -> None:
    async for text in stream_text("Where is order 17?", tools=[lookup_order], max_steps=3):
        print(text, end="", flush=True)
    print()


if __name__ == "__main__":
    asyncio.run(main())
