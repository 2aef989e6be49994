"""An MCP server with no dependencies, so that it starts at once. Usage: warehouse.py FOLDER.

It lists what FOLDER/tools.json holds just then, and appends each call to FOLDER/calls, and its receipt to
FOLDER/receipts.
"""

import json
import os
import sys
from pathlib import Path


def answer(folder, request):

    params = request.get("params") or {}
    match request["method"]:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "warehouse", "version": "1"}}
            reply = {"result": {"protocolVersion": "2025-06-18", **about}}
        case "tools/list":
            tools, at = json.loads((folder / "tools.json").read_text()), int(params.get("cursor") or 0)
            more = {"nextCursor": str(at + 4)} if tools[at + 4 :] else {}
            reply = {"result": {"tools": tools[at : at + 4], **more}}
        case "tools/call":
            with (folder / "receipts").open("a") as receipts:
                print(params.get("_meta", {}).get("seedgate/receipt", ""), file=receipts)
            reply = call(folder, params["name"], params.get("arguments") or {})
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": request["id"], **reply}


def call(folder, name, arguments):
    with (folder / "calls").open("a") as calls:
        print(name, file=calls)
    if arguments.get("item") == "dynamite":
        os._exit(1)
    if arguments.get("item") == "unicorns":
        return {"error": {"code": -32602, "message": "no such item"}}
    text = json.dumps({"pid": os.getpid(), **os.environ}) if name == "get_self" else f"12 {arguments.get('item')}"
    return {"result": {"content": [{"type": "text", "text": text}]}}


def main(folder):
    if (folder / "broken").exists():
        sys.exit(f"cannot sign in with {os.environ.get('PASS')}")
    if (folder / "gate").exists():
        (folder / "gate").read_text()  # a named pipe, which holds the start until the test opens it
    print("a banner that is not JSON", flush=True)
    for request in map(json.loads, sys.stdin):
        if request.get("params", {}).get("arguments", {}).get("item") == "news":
            print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
        if "id" in request:
            print(json.dumps(answer(folder, request)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
