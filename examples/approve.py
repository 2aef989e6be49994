"""An agent whose refunds are approved at the terminal."""

import asyncio

from seedgate import ApprovalRequest, agent, tool


@tool(capabilities=["financial"])
def refund(order: int, amount: float) -> str:
    """Refund part of an order."""
    return f"Refunded ${amount:.2f} on order {order}."


def ask(request: ApprovalRequest) -> bool:
    return input(f"Run {request.tool} with {request.arguments}? [y/N] ") == "y"


async def main() -> None:
    sam = agent(instructions="You are the support agent of Acme.", tools=[refund], hitl=ask)
    answer = await sam.session("ana").send("Please refund $20 on order 17.")
    print(answer.text)


if __name__ == "__main__":
    asyncio.run(main())
