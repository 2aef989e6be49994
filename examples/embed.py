"""The gateway inside a program. A refund waits in the database, under .seedgate, until somebody decides."""

import asyncio

from seedgate import Gateway, tool


@tool(capabilities=["financial"])
def refund(order: int, amount: float) -> str:
    """Refund part of an order."""
    return f"Refunded ${amount:.2f} on order {order}."


async def main() -> None:
    seeds = {"support": {"instructions": "You are the support agent of Acme.", "tools": ["refund"]}}
    async with Gateway({"timezone": "Europe/Berlin"}, seeds, tools=[refund]) as gateway:
        answer = await gateway.process("support", "Please refund $20 on order 17.", user="ana", session="s1")
        for request in answer.approvals:
            print(f"Approving {request.tool} with {request.arguments}.")
            answer = await gateway.approve(request) or answer
        print(answer.text)


if __name__ == "__main__":
    asyncio.run(main())
