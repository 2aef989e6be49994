"""Files to attach, made on the spot."""

import base64
import io

from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.fakes.records import File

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


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})
