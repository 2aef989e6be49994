"""Web API error bodies. Slack reports nearly all of them with status 200."""

from ..records import Json, Refusal


def refuse(code: str, detail: str = "", status: int = 200) -> Refusal:
    body: Json = {"ok": False, "error": code}
    if detail:
        body["response_metadata"] = {"messages": [f"[ERROR] {detail}"]}
    return Refusal(status, body, f"{code}: {detail}" if detail else code)
