"""What commands print. People's text stays text here too, and the log masks secrets."""

import csv
import io
import json
import logging
import sys
from collections.abc import Iterable, Mapping, Sequence

from gateway.core.secrets import Secrets
from gateway.core.text import visible
from gateway.storage.telemetry.logs import JsonFormatter, TextFormatter

SECRETS = Secrets()
"""Every secret that this process has seen."""

WIDEST_CELL = 60
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class _MaskingFormatter(TextFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(SECRETS.mask(super().format(record)))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_MaskingFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for package in ("seedgate", "gateway", "channels"):
        logging.getLogger(package).setLevel(logging.INFO)


def log_as_json() -> None:
    for handler in logging.getLogger().handlers:
        if isinstance(handler.formatter, _MaskingFormatter):
            handler.setFormatter(JsonFormatter(SECRETS))


def say(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(visible(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def emit(value: object, as_json: bool, text: str) -> None:
    """The same answer, for a program or for a person."""
    if as_json:
        print(json.dumps(value))
    else:
        say(text)


def emit_rows(rows: Iterable[Mapping[str, object]], as_json: bool, columns: Sequence[str], if_none: str) -> None:
    """JSON has every field, and is written as it is read. A table has only `columns`."""
    if as_json:
        opening = "["
        for row in rows:
            sys.stdout.write(f"{opening}{json.dumps(row)}")
            opening = ",\n"
        print("[]" if opening == "[" else "]")
    else:
        say(table(rows, columns) or if_none)


def emit_csv(rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, and so stays text."""
    lines = io.StringIO()
    writer = csv.writer(lines, lineterminator="\n")
    writer.writerows([columns, *([_inert(row[column]) for column in columns] for row in rows)])
    say(lines.getvalue().removesuffix("\n"))


def _inert(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.8f}"  # never 1e-05
    if not isinstance(value, str):
        return value
    text = " ".join(visible(value).split())
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def table(rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> str:
    """Empty if there are no rows."""
    cells = [[_cell(row[column]) for column in columns] for row in rows]
    lines = [[column.upper() for column in columns], *cells] if cells else []
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, Mapping):
        value = " ".join(f"{key}={json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
    text = " ".join(visible(str("-" if value in (None, "") else value)).split())
    return text if len(text) <= WIDEST_CELL else f"{text[: WIDEST_CELL - 1]}…"
