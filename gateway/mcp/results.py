"""A server's answer as a result for the model, and files for the chat."""

import base64
import json
import mimetypes

import mcp_types as types

from gateway.tools.definition import File
from gateway.tools.running import Result

LARGEST_FILE = 10 << 20
MOST_FILES = 10


def result_of(answer: types.CallToolResult) -> Result:
    lines: list[str] = []
    files: list[File] = []
    for block in answer.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                lines.append(text)
            case types.ResourceLink():
                lines.append(f"{block.name}: {block.uri}")
            case types.ImageContent() | types.AudioContent():
                lines.append(_attach(files, block.data, block.mime_type))
            case types.EmbeddedResource(resource=types.BlobResourceContents() as resource):
                lines.append(_attach(files, resource.blob, resource.mime_type))
    if not lines and answer.structured_content is not None:
        lines.append(json.dumps(answer.structured_content, ensure_ascii=False))
    text = "\n".join(lines)
    if answer.is_error:
        return Result(f"Error: {text or 'the server gave no cause.'}", "failed")
    return Result(text or "Done.", files=tuple(files))


def _attach(files: list[File], encoded: str, mime: str | None) -> str:
    if len(files) >= MOST_FILES or len(encoded) * 3 // 4 > LARGEST_FILE:
        return f"[A file was left out: the limit is {MOST_FILES} files of {LARGEST_FILE >> 20} MB.]"
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return "[A file was left out: it is not valid base64.]"
    extension = mimetypes.guess_extension(mime or "")
    files.append(File(f"result-{len(files) + 1}{extension or ''}", data, mime if extension else None))
    return f"Posted {files[-1].name} in the chat."
