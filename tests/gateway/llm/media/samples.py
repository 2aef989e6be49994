"""Files to attach, made on the spot."""

import base64
import io
import zipfile
from pathlib import Path

from openpyxl import Workbook
from PIL import Image
from pptx import Presentation
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.fakes.records import File

# These two are kept as files, since no dependency writes them.
HEIC, XLS = (Path(__file__).with_name(name).read_bytes() for name in ("red.heic", "vans.xls"))
VOICE_NOTE = File("voice.ogg", b"OggS" + bytes(200), "audio/ogg", voice=True)


def image(format="png", size=(8, 6), mode="RGB", colour="red", **options):
    Image.new(mode, size, colour).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def opened(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))


def images_in(request):
    parts = [
        part for message in request.messages if isinstance(message["content"], list) for part in message["content"]
    ]
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def pdf(*pages, password=None, repeats=1):
    writer = PdfWriter()
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        font = _dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        stream.set_data(f"BT /F1 12 Tf 20 700 Td ({text}) Tj ET\n".encode() * repeats)
        page.replace_contents(stream.flate_encode())
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm="AES-128")
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    (book := Workbook()).remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def slides(*titles):
    deck = Presentation()
    for title in titles:
        deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = title
    return saved(deck)


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def word(body, link="https://forms.test/"):
    """`body` is WordprocessingML, in which `r:id="link"` leads to `link`."""
    schemas = "http://schemas.openxmlformats.org"
    kinds = f"{schemas}/officeDocument/2006/relationships"
    relations = f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship {{}}/></Relationships>'
    return zipped(
        {
            "_rels/.rels": relations.format(f'Id="main" Type="{kinds}/officeDocument" Target="word/document.xml"'),
            "word/_rels/document.xml.rels": relations.format(
                f'Id="link" Type="{kinds}/hyperlink" Target="{link}" TargetMode="External"'
            ),
            "word/document.xml": f'<w:document xmlns:w="{schemas}/wordprocessingml/2006/main" xmlns:r="{kinds}">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def open_document(kind, body):
    spaces = (f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "text", "table"))
    inside = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    content = f"<office:document-content {' '.join(spaces)}>{inside}</office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})
