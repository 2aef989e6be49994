"""An image as any provider takes it: whole, upright, small, and without its metadata. This runs as a child process."""

import base64
import io

from pi_heif import register_heif_opener
from PIL import Image, ImageOps

from gateway.core.child_process import TOO_HARD, Unreadable, serve

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "HEIF")
LONGEST_SIDE = 1568
LARGEST_PNG = 1_000_000

register_heif_opener()


def data_url(data: bytes) -> bytes:
    """A screenshot stays a PNG, which keeps its text sharp, unless that is too large."""
    try:
        original = Image.open(io.BytesIO(data), formats=FORMATS)
        picture = _fitted(original)
    except (Image.DecompressionBombError, MemoryError):
        raise Unreadable(TOO_HARD) from None
    except Exception:  # a damaged file can make a decoder raise anything
        raise Unreadable("the image is damaged") from None
    if original.format in ("PNG", "GIF") and len(png := _encoded(picture, "png")) <= LARGEST_PNG:
        return b"data:image/png;base64," + base64.b64encode(png)
    return b"data:image/jpeg;base64," + base64.b64encode(_encoded(picture, "jpeg"))


def _fitted(original: Image.Image) -> Image.Image:
    original.draft(None, (LONGEST_SIDE, LONGEST_SIDE))  # a JPEG is then decoded at a fraction of its size
    upright = ImageOps.exif_transpose(original).convert("RGBA")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    on_white = Image.new("RGB", upright.size, "white")
    on_white.paste(upright, mask=upright)
    return on_white


def _encoded(picture: Image.Image, format: str) -> bytes:
    picture.save(buffer := io.BytesIO(), format, quality=85)
    return buffer.getvalue()


def _answer(data: bytes) -> bytes:
    """The data URL, and on a second line whether it is one frame of several."""
    url, original = data_url(data), Image.open(io.BytesIO(data), formats=FORMATS)
    is_animated = original.format in ("GIF", "PNG", "WEBP") and getattr(original, "is_animated", False)
    return url + b"\nanimated" * is_animated


if __name__ == "__main__":
    serve(_answer)
