"""The manual's pages, and the examples in them."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parent.parent
SETTINGS = ROOT / "docs/reference/configuration.md"  # whose name a guide shares
PAGES = {
    "settings" if page == SETTINGS else page.stem: page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md")))
}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}.md:{self.line}"

    @property
    def file(self):
        """Where to save it, if its first line is a comment such as `# seeds/support.yaml`."""
        named = re.match(r"# (\S+\.(?:yaml|py|md))\n", self.text)
        return named and named[1]


def read(page):
    return PAGES[page].read_text(encoding="utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def examples(*languages, pages=PAGES):
    return [
        Example(page, found.string.count("\n", 0, found.start()) + 1, found[1], dedent(found[2]))
        for page in pages
        for found in FENCED.finditer(read(page))
        if found[1] in languages
    ]


def put(folder, name, text):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
