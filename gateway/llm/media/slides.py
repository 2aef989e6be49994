"""PowerPoint files, with a section for each slide."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from gateway.llm.media.sections import Section
from gateway.llm.media.tables import markdown_table


def sections(data: bytes) -> Iterator[Section]:
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        title = slide.shapes.title
        lines = [f"# {' '.join(title.text.split())}"] if title is not None and title.text.strip() else []
        lines += _lines(shape for shape in slide.shapes if shape != title)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text.strip():
            lines.append(f"Speaker's notes: {notes.text}")
        yield Section("\n".join(lines), f"slide {number}")


def _lines(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _lines(shape.shapes)
        elif shape.has_text_frame:
            paragraphs = shape.text_frame.paragraphs
            yield from (f"{'  ' * each.level}- {_text(each)}" for each in paragraphs if each.text.strip())
        elif getattr(shape, "has_table", False):
            rows = (row.cells for row in shape.table.rows)
            yield markdown_table([" ".join(map(_text, cell.text_frame.paragraphs)) for cell in row] for row in rows)


def _text(paragraph: Any) -> str:
    links = (url for url, _ in groupby(run.hyperlink.address for run in paragraph.runs) if url)
    return " ".join((*paragraph.text.split(), *(f"<{url}>" for url in links)))
