"""Read a GGUF file's metadata. The `gguf` package's reader takes seconds over a vocabulary; this skips it."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from gateway.llm.local.errors import LocalModelError

_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LONGEST_STRING = 64 << 20


@dataclass(frozen=True)
class Header:
    architecture: str
    context_length: int | None
    chat_template: str


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            fields = _fields(file)
    except OSError as error:
        raise LocalModelError(f"Cannot read {path} ({error.strerror}). Check the path after `local/`.") from error
    except (ValueError, KeyError, struct.error) as error:
        raise LocalModelError(
            f"{path.name} is not a GGUF file, or is damaged. Delete {path} and download it again, or name another."
        ) from error
    architecture = str(fields.get("general.architecture", "unknown"))
    context_length = fields.get(f"{architecture}.context_length")
    return Header(
        architecture,
        context_length if isinstance(context_length, int) else None,
        str(fields.get("tokenizer.chat_template", "")),
    )


def _fields(file: BinaryIO) -> dict[str, object]:
    magic, version, _tensors, count = struct.unpack("<4sIQQ", file.read(24))
    if magic != b"GGUF" or version < 2:
        raise ValueError("not GGUF")
    return {_string(file): _value(file, _integer(file, 4)) for _ in range(count)}


def _value(file: BinaryIO, kind: int) -> object:
    if kind == _STRING:
        return _string(file)
    if kind == _ARRAY:
        _skip_array(file)
        return None
    number = struct.Struct("<" + _NUMBERS[kind])
    return number.unpack(file.read(number.size))[0]


def _skip_array(file: BinaryIO) -> None:
    kind, length = _integer(file, 4), _integer(file, 8)
    if kind == _STRING:
        for _ in range(length):
            file.seek(_integer(file, 8), os.SEEK_CUR)
    else:
        file.seek(length * struct.calcsize("<" + _NUMBERS[kind]), os.SEEK_CUR)


def _string(file: BinaryIO) -> str:
    length = _integer(file, 8)
    if length > _LONGEST_STRING:
        raise ValueError("implausible length")
    return file.read(length).decode()


def _integer(file: BinaryIO, size: int) -> int:
    data = file.read(size)
    if len(data) < size:
        raise ValueError("cut short")
    return int.from_bytes(data, "little")
