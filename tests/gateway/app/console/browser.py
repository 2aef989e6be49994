"""Headless Chromium, as the console's tests use it."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest

from tests.fakes.waiting import PATIENCE

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
FLAGS = (
    "--headless",
    "--remote-debugging-port=0",
    "--no-sandbox",
    "--no-first-run",
    "--no-startup-window",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-gpu",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",  # a mouse
)


@contextlib.contextmanager
def running_chromium(profile):
    """Gives its DevTools address. Playwright's own launcher would tie the process to one test's event loop."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    command = [program, *FLAGS, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if line.startswith("DevTools listening"))
            process.stderr.close()  # nobody reads on, and a full pipe would block it
            yield address
        finally:
            process.terminate()


async def too_wide(page):
    """The frames and tables that would have to be scrolled sideways."""
    frames = page.locator("html, nav, .scroller, .sheet")
    return await frames.evaluate_all("all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)")


class Browser:
    """One test's devices. Each has its own cookies and storage, and `page.context.new_page()` opens another tab."""

    def __init__(self, connection):
        self._connection, self._errors, self._expected = connection, [], []

    async def desktop(self, url=None, **options):
        """`options` are those of Playwright's `new_context`, such as `color_scheme`."""
        return await self._open(url, DESKTOP | options)

    async def phone(self, url=None, **options):
        return await self._open(url, PHONE | options)

    def expect_error(self, pattern):
        """Chromium logs each failed request, so a test that causes one names it, as in "status of 404"."""
        self._expected.append(pattern)

    @property
    def faults(self):
        """Uncaught exceptions and logged errors, which include whatever the Content-Security-Policy refused."""
        return [error for error in self._errors if not any(re.search(each, error) for each in self._expected)]

    async def _open(self, url, options):
        context = await self._connection.new_context(**options)
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda fault: self._errors.append(str(fault.error)))
        context.on("console", lambda message: message.type == "error" and self._errors.append(message.text))
        page = await context.new_page()
        if url:
            await page.goto(url)
        return page
