"""A writer and an editor, who go on until the editor approves."""

import asyncio

from seedgate import agency


async def main() -> None:
    team = agency(
        {
            "writer": {"instructions": "You write slogans for a bakery."},
            "editor": {"instructions": "You approve only slogans of six words or fewer."},
        },
        strategy="review-loop",
        max_rounds=2,
    )
    answer = await team.generate("A slogan for our new caraway rye.")
    for call in answer.agent_calls:
        print(f"{call.agent} ({call.status}): {call.output}")
    print(answer.text)


if __name__ == "__main__":
    asyncio.run(main())
