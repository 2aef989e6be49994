"""What the reader makes of each kind of document."""

import io
from datetime import datetime, time, timedelta
from email.message import EmailMessage

import pytest
from openpyxl import Workbook
from pptx import Presentation
from pypdf import PdfWriter
from pypdf.annotations import Link
from pypdf.generic import DictionaryObject, NameObject, TextStringObject

from gateway.core.child_process import Unreadable
from gateway.llm.media import office, reader, workbooks
from gateway.llm.media.number_formats import shown
from gateway.llm.media.parsers import parse
from gateway.llm.media.sections import Source
from tests.gateway.llm.media import samples

MOMENT = datetime.fromisoformat("2030-03-04T17:05:09")


def read(data, name="file"):
    return parse(Source(name, data.encode() if isinstance(data, str) else data), 10_000)


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (12345678901234, "General", "12345678901234"),
        (2.675, "0.00", "2.68"),
        (0.125, "0.0%", "12.5%"),
        (42, "00000", "00042"),
        (1.5, "0.0##", "1.5"),
        (1234.5, '"£"#,##0.00', "£1,234.50"),
        (-1234.5, "#,##0.00\\ [$€-407]", "-1,234.50 €"),
        (-3, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$(3)"),
        (-3, "0;[Red]0", "-3"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1.5"),
        (True, "General", "TRUE"),
        (MOMENT, "dd/mm/yyyy", "04/03/2030"),
        (MOMENT, "dd.mm.yyyy", "04.03.2030"),
        (MOMENT, "[$-409]dddd, mmmm d, yyyy;@", "Monday, March 4, 2030"),
        (MOMENT, "mmm-yy", "Mar-30"),
        (MOMENT, "mm-dd-yy", "2030-03-04"),
        (MOMENT, "yyyy-mm-dd hh:mm:ss", "2030-03-04 17:05:09"),
        (time(17, 5), "h:mm AM/PM", "5:05 PM"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
    ],
)
def test_a_value_reads_as_its_format_shows_it(value, code, expected):
    assert shown(value, code) == expected


def test_a_workbook_reads_as_it_is_shown():
    sheet = (book := Workbook()).active
    for row in (["Fleet"], [], ["Depot", "Van", "Cost", "Form"], ["North", "A|\nB", 1, "here"], [None, "C"], ["Old"]):
        sheet.append(row)
    sheet["D4"].hyperlink = "https://forms.test/a"
    sheet.merge_cells("A4:A5")
    sheet.column_dimensions["C"].hidden = sheet.row_dimensions[6].hidden = True
    (hidden := book.create_sheet("Wages")).append(["secret"])
    hidden.sheet_state = "hidden"
    assert read(samples.saved(book)).text.splitlines() == [
        "[sheet Sheet]",
        "Fleet",
        "| Depot | Van | Form |",
        "| --- | --- | --- |",
        "| North | A\\| B | [here](https://forms.test/a) |",
        "| North | C |",
    ]


def test_a_formula_without_its_result_is_not_taken_for_an_empty_cell():
    document = read(samples.workbook(Sums=[[1, "=A1*2"]]))
    assert "| 1 | =A1*2 |" in document.text and document.caveats == [workbooks.NOT_CALCULATED]


def test_a_large_workbook_is_streamed(monkeypatch):
    monkeypatch.setattr(workbooks, "LARGEST_LOADED", 0)
    document = read(samples.workbook(A=[["a", None, "c"], [1, 2, 3]]))
    assert document.text.endswith("| 1 | 2 | 3 |") and document.caveats == [workbooks.STREAMED]


def test_a_stray_format_far_from_the_data_is_no_trouble():
    (book := Workbook()).active.append(["a", "b"])
    book.active["XFD50000"].number_format = "0%"
    assert read(samples.saved(book)).text == "[sheet Sheet]\n| a | b |\n| --- | --- |"


def test_an_old_workbook_reads_like_a_new_one():
    assert read(samples.XLS).text == "[sheet Vans]\n| Due | Share |\n| --- | --- |\n| 04/03/2030 | 50% |"


@pytest.mark.parametrize(
    "text",
    [
        'name,cost\nBolt M4,"1,5"\n,\n',
        'name;cost\r\n\r\n"Bolt\r\nM4";1,5\r\n;\r\n',
        "\ufeffsep=;\nname;cost\nBolt M4;1,5",
        "name\tcost\nBolt M4\t1,5",
        "name;cost\nBolt M4\0;1,5",
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(text):
    assert read(text, "a.CSV").text == 'name,cost\nBolt M4,"1,5"'


def test_a_csv_with_commas_loses_only_the_line_breaks_in_its_cells():
    assert read('1,Yes, we can,\n2,"No,\nsorry",\n', "a.csv").text == '1,Yes, we can,\n2,"No, sorry",'


def test_a_title_is_not_taken_for_a_csvs_header():
    assert read("Stock, May\n\nname;cost\nBolt;1\n", "a.csv").sections[0].header == "name,cost"


def test_a_row_above_the_header_keeps_its_columns():
    text = read(samples.workbook(A=[["Who", None, "Sales"], [None, "Town", "May", "June"], ["Ida", "Oslo", 1, 2]])).text
    assert text.split("\n")[1:4] == ["| Who |  | Sales |", "|  | Town | May | June |", "| --- | --- | --- | --- |"]


def test_a_word_file_keeps_links_and_rows():
    run = "<w:r><w:t>{}</w:t></w:r>".format
    row = f"<w:tr><w:tc><w:p>{run('{}')}</w:p><w:p>{run('x')}</w:p></w:tc><w:tc><w:p>{run('y')}</w:p></w:tc></w:tr>"
    link = f'<w:p><w:hyperlink r:id="link">{run("form")}</w:hyperlink></w:p>'
    text = read(samples.word(f"{link}<w:tbl>{row.format('City')}{row.format('Oslo')}</w:tbl>")).text
    assert text == "[form](https://forms.test/)\n\n| City x | y |\n| --- | --- |\n| Oslo x | y |"


@pytest.mark.parametrize("names", [["Rota"], ["Rota", "Leave"]])
def test_an_open_document_workbook_names_its_sheets(names):
    cell = '<table:table-cell office:value-type="string"><text:p>Ida</text:p></table:table-cell>'
    sheets = (f'<table:table table:name="{n}"><table:table-row>{cell}</table:table-row></table:table>' for n in names)
    sections = read(samples.open_document("spreadsheet", "".join(sheets))).sections
    assert [(each.place, each.text) for each in sections] == [(f"sheet {name}", "Ida") for name in names]


def test_slides_keep_their_numbers_links_and_notes():
    deck = Presentation(io.BytesIO(samples.slides("", "Doors")))
    run = deck.slides[1].placeholders[1].text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = "Map", "https://maps.test/"
    deck.slides[1].notes_slide.notes_text_frame.text = "Smile"
    assert read(samples.saved(deck)).text == "[slide 2]\n# Doors\n- Map <https://maps.test/>\nSpeaker's notes: Smile"


def test_an_html_table_has_each_row_on_one_line():
    table = "<table><tr><th><p>Team</p><th>Who<tr><td rowspan=2><p>IT</p><p>desk</p><td>Ida<tr><td>Bo</table>"
    assert read(f"<ul><li><p>One</ul><table><tr><td><h2>Rota</h2>{table}</table>", "a.html").text.splitlines() == [
        "- One",
        "## Rota",
        "| Team | Who |",
        "| --- | --- |",
        "| IT desk | Ida |",
        "| IT desk | Bo |",
    ]


def test_a_mail_brings_its_attachments_and_names_what_it_cannot():
    mail = EmailMessage()
    mail["Subject"] = "Grüße"
    mail.set_content("Plain")
    mail.add_alternative('<p>Schön: <a href="https://a.test/">here</a>', subtype="html", charset="latin-1")
    mail.add_attachment(samples.pdf("Total 9"), "application", "pdf", filename="bill.pdf")
    mail.add_attachment(b"MZ\0\0", "application", "octet-stream", filename="a.exe")
    document = read(mail.as_bytes(), "a.eml")
    assert document.text == "Subject: Grüße\n\nSchön: here <https://a.test/>\n\n[attachment bill.pdf, page 1]\nTotal 9"
    assert document.caveats == ["I could not read one of its attachments, since I do not know its type"]


def test_a_pdf_gives_its_forms_values_and_its_links_and_counts_blank_pages():
    writer = PdfWriter(clone_from=io.BytesIO(samples.pdf("Claim", "")))
    for name, value in (("purpose", TextStringObject("Ferry")), ("urgent", NameObject("/Yes"))):
        entries = {"/Subtype": NameObject("/Widget"), "/T": TextStringObject(name), "/V": value}
        writer.add_annotation(0, DictionaryObject({NameObject(key): each for key, each in entries.items()}))
    writer.add_annotation(0, Link(rect=(0, 0, 9, 9), url="https://a.test/"))
    writer.write(buffer := io.BytesIO())
    document = read(buffer.getvalue())
    assert document.text.split("\n")[-3:] == ["purpose: Ferry", "urgent: Yes", "Link: <https://a.test/>"]
    assert "1 of its pages" in document.caveats[0]


@pytest.mark.parametrize(
    ("name", "ending", "reason"),
    [("a.xls", "", "damaged"), ("a.msi", "", "know its type"), ("a.xlsx", "EncryptedPackage", "password")],
)
def test_an_office_file_that_does_not_open_says_why(name, ending, reason):
    with pytest.raises(Unreadable, match=reason):
        read(samples.XLS[:2000] + ending.encode("utf-16-le"), name)


def test_a_file_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(office, "MOST_UNPACKED", 1_000_000)
    with pytest.raises(Unreadable, match="unpacks to more than 1 MB"):
        read(samples.word(" " * 1_000_000))


async def test_a_file_that_ends_the_child_costs_no_other_of_its_batch(monkeypatch):
    async def in_child(module, request, *arguments, seconds):
        if b"fatal" in request:
            raise Unreadable("it ended")
        return b'[[[["fine"]], []]]'

    monkeypatch.setattr(reader, "in_child", in_child)
    sources = [Source("a.html", b"fatal"), Source("b.txt", b"plain"), Source("c.html", b"fine")]
    fatal, plain, fine = await reader.read_all(sources, 99, 1)
    assert (str(fatal), plain.text, fine.text) == ("it ended", "plain", "fine")
