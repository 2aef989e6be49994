"""A PDF's text. This runs as a child process."""

import io

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError

from gateway.core.child_process import TOO_HARD, Unreadable, serve


def extract(data: bytes, enough: str, gap: str = "") -> bytes:
    """Stops after the page that takes the text past `enough` characters. `gap` stands for a page without text."""
    text, has_words = "", False
    try:
        for page in PdfReader(io.BytesIO(data)).pages:
            if words := page.extract_text().strip():
                text, has_words = f"{text}{words}\n\n", True
            elif gap:
                text += f"{gap}\n\n"
            if len(text) > int(enough):
                break
    except FileNotDecryptedError:
        raise Unreadable("it is locked with a password") from None
    except (LimitReachedError, MemoryError):
        raise Unreadable(TOO_HARD) from None
    except Exception:  # a damaged file can make the parser raise anything
        raise Unreadable("the PDF is damaged") from None
    if not has_words:
        raise Unreadable("the PDF has no text, so it may be a scan")
    return text.rstrip()[: int(enough)].encode(errors="replace")


if __name__ == "__main__":
    serve(extract)
