"""Excel workbooks, with a section for each sheet. What a workbook hides is left out."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from gateway.core.child_process import Unreadable
from gateway.llm.media.number_formats import shown
from gateway.llm.media.reader import DAMAGED, LOCKED
from gateway.llm.media.sections import Document, Section, first
from gateway.llm.media.tables import markdown_table

LARGEST_LOADED = 8_000_000  # bytes of XML. Loading is slow, but streaming shows neither links nor hidden rows
MOST_CELLS = 500_000  # between a sheet's corners, all of which a loaded sheet makes, however empty
STREAMED = "it is so large that I read it without its links, and with any hidden rows and columns"
NOT_CALCULATED = "some formulas were saved without their results, so I see only the formulas"


def xlsx(data: bytes, enough: int, *, streams: bool, has_bare_formulas: bool) -> Document:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=streams, data_only=True)
    if not streams and any(sheet.max_row * sheet.max_column > MOST_CELLS for sheet in book.worksheets):
        return xlsx(data, enough, streams=True, has_bare_formulas=False)
    formulas = openpyxl.load_workbook(io.BytesIO(data)) if has_bare_formulas else None
    sections = (
        _section(sheet.title, _streamed(sheet) if streams else _loaded(sheet, formulas), enough)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    )
    return Document(first(sections, enough), [STREAMED] * streams + [NOT_CALCULATED] * has_bare_formulas)


def _streamed(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs write wrong ones
    return ([shown(cell.value, cell.number_format or "") for cell in row] for row in sheet.iter_rows())


def _loaded(sheet: Any, formulas: Any) -> Iterator[list[str]]:
    hidden = {at for each in sheet.column_dimensions.values() if each.hidden for at in range(each.min, each.max + 1)}
    # A cell that is merged downwards holds for each of its rows.
    merged = {(row, each.min_col): each.start_cell for each in sheet.merged_cells.ranges for row, _ in each.left}

    def text(cell: Any) -> str:
        if cell.value is None:
            formula = formulas and formulas[sheet.title][cell.coordinate].value
            return formula if isinstance(formula, str) else ""
        return _linked(shown(cell.value, cell.number_format), cell.hyperlink and cell.hyperlink.target)

    for number, row in enumerate(sheet.iter_rows(min_col=sheet.min_column), 1):
        if not sheet.row_dimensions[number].hidden:
            yield [text(merged.get((number, cell.column), cell)) for cell in row if cell.column not in hidden]


def xls(data: bytes, enough: int) -> Document:
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        raise Unreadable(LOCKED if "encrypted" in str(error) else DAMAGED) from None

    def text(cell: Any, link: Any) -> str:
        value = cell.value
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        return _linked(shown(value, code or ""), link and link.url_or_path)

    def rows(sheet: Any) -> Iterator[list[str]]:
        hidden = {at for at, column in sheet.colinfo_map.items() if column.hidden}
        for y, row in enumerate(sheet.get_rows()):
            if not (y in sheet.rowinfo_map and sheet.rowinfo_map[y].hidden):
                yield [text(cell, sheet.hyperlink_map.get((y, x))) for x, cell in enumerate(row) if x not in hidden]

    sections = (_section(sheet.name, rows(sheet), enough) for sheet in book.sheets() if not sheet.visibility)
    return Document(first(sections, enough), [])


def _linked(text: str, url: object) -> str:
    return f"[{text}]({url})" if isinstance(url, str) and url not in ("", text) else text


def _section(name: str, rows: Iterable[list[str]], enough: int) -> Section:
    kept = []
    for row in filter(any, rows):
        kept.append(row)
        if (enough := enough - sum(map(len, row))) <= 0:
            break
    return Section(markdown_table(kept), f"sheet {name}")
