"""A mind that recalls, in a user's next session, what they told it in the last."""

import asyncio

from seedgate import gmi


async def main() -> None:
    async with gmi(instructions="You run a bakery.", personality={"agreeableness": 0.9}, cognition="full") as mind:
        await mind.session("monday", user_id="ana").send("My favourite loaf is caraway rye.")
        answer = await mind.session("friday", user_id="ana").send("Which loaf is my favourite?")
        print(answer.text)


if __name__ == "__main__":
    asyncio.run(main())
