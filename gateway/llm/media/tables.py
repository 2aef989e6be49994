"""Tables as text, with each row on one line."""

import csv
import io
from collections.abc import Iterable, Sequence

from gateway.llm.media.sections import Section

SEPARATORS = "\t;,|"  # on a tie the first wins, since commas also stand inside numbers
TOP = 20  # the rows among which the header is looked for

Row = Sequence[str]


def markdown_table(cells: Iterable[Row]) -> str:
    """Titles above the header become lines of their own."""
    rows = _tidied(cells)
    width, header = max(map(len, rows), default=0), _header_index(rows)
    if width < 2:
        return "\n".join(row[0] for row in rows)
    rows[header : header + 1] = [[*rows[header], *[""] * (width - len(rows[header]))], ["---"] * width]
    return "\n".join(row[0] if at < header and len(row) == 1 else _line(row) for at, row in enumerate(rows))


def _line(row: Row) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"


def csv_section(text: str) -> Section:
    """Separated by commas, whatever the file had. One with unbalanced quotes is left as it is."""
    if text[:4].lower() == "sep=":  # Excel's hint
        text = text.partition("\n")[2]
    source = text.split("\n")
    separator = max(SEPARATORS, key=lambda each: _regularity(text[:20_000].split("\n")[:TOP], each))
    reader = csv.reader((f"{line}\n" for line in source), delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines, start = [], [], 0
    try:
        for cells in reader:
            for row in _tidied([cells]):
                rows.append(row)
                # With commas, it stays as it was typed: one that was left unquoted may be part of a sentence.
                lines.append(" ".join(source[start : reader.line_num]) if separator == "," else _with_commas(row))
            start = reader.line_num
    except csv.Error:
        return Section(text, header=source[0])
    return Section("\n".join(lines), header=lines[_header_index(rows)] if rows else "")


def _with_commas(row: Row) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(row)
    return line.getvalue()


def _regularity(lines: Sequence[str], separator: str) -> int:
    """How many lines it splits into the same number of cells. `csv.Sniffer` fails on title rows."""
    widths = [len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1]
    return max(map(widths.count, widths), default=0)


def _tidied(cells: Iterable[Row]) -> list[Row]:
    """Without line breaks, empty rows, and empty cells at a row's end."""
    rows: list[Row] = []
    for each in cells:
        row = [" ".join(cell.split()) for cell in each]
        while row and not row[-1]:
            row.pop()
        if row:
            rows.append(row)
    return rows


def _header_index(rows: Sequence[Row]) -> int:
    """The first row that is more than half as full as the fullest. A header's corner is often empty, so it counts."""
    filled = [1 + sum(map(bool, row[1:])) for row in rows[:TOP]]
    return next((at for at, count in enumerate(filled) if 2 * count > max(filled)), 0)
