"""A server's answer as a result for the model, and files for the chat."""

import base64
import json
import mimetypes
from dataclasses import replace

import mcp_types as types

from gateway.core.tool.definition import File
from gateway.core.tool.execution import Result, made

LARGEST_FILE = 10 << 20
MOST_FILES = 10


def result_of(answer: types.CallToolResult) -> Result:
    lines: list[str] = []
    files: list[File] = []
    left_out: list[str] = []
    for block in answer.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                lines.append(text)
            case types.ResourceLink():
                lines.append(f"{block.name}: {block.uri}")
            case types.ImageContent() | types.AudioContent():
                lines.append(_attach(files, left_out, block.data, block.mime_type))
            case types.EmbeddedResource(resource=types.BlobResourceContents() as resource):
                lines.append(_attach(files, left_out, resource.blob, resource.mime_type))
    if (data := answer.structured_content) is not None and not _repeats(lines, data):
        lines.append(json.dumps(data, ensure_ascii=False))
    text = "\n".join(lines)
    result = Result(text or "Done.", files=tuple(files), notices=tuple(dict.fromkeys(left_out)))
    if answer.is_error:
        return replace(result, text=f"Error: {text or 'the server gave no cause.'}", ending="failed")
    return result


def _repeats(lines: list[str], data: object) -> bool:
    """Whether the text holds the same data, as most servers' does. Some wrap what is not an object in `result`."""
    values = list(map(_parsed, lines))
    same = [*lines, *values, lines, values] if lines else []
    return data in same or any(data == {"result": each} for each in same)


def _parsed(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return line


def _attach(files: list[File], left_out: list[str], encoded: str, mime: str | None) -> str:
    if len(files) >= MOST_FILES or len(encoded) * 3 // 4 > LARGEST_FILE:
        left_out.append(f"A tool's file was left out: the limit is {MOST_FILES} files of {LARGEST_FILE >> 20} MB.")
        return f"[{left_out[-1]}]"
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        left_out.append("A tool's file was left out: it is not valid base64.")
        return f"[{left_out[-1]}]"
    extension = mimetypes.guess_extension(mime or "")
    files.append(File(f"result-{len(files) + 1}{extension or ''}", data, mime if extension else None))
    return made(files[-1])
