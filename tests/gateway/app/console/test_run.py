import asyncio
import json
import signal
import socket
import sys

import aiohttp
import pytest

from gateway.core.errors import ActionError
from seedgate.cli import app
from tests.gateway.app.console.support import shop


def test_a_busy_port_is_one_line_and_comes_before_any_model(tmp_path, monkeypatch):
    monkeypatch.setattr("gateway.app.service.open_runtime", lambda *_: pytest.fail("the start went on"))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds" / "shop.yaml").write_text("instructions: Help.")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (tmp_path / "gateway.yaml").write_text(f"http: {{port: {taken.getsockname()[1]}}}")
        with pytest.raises(ActionError, match=r"\APort \d+ is in use.*another `http: \{port.*\Z"):
            app(["run", "-c", str(tmp_path / "gateway.yaml")], standalone_mode=False)


@pytest.mark.slow
async def test_run_prints_a_link_that_works_logs_as_told_and_stops_cleanly_with_a_page_open(site):
    shop(site)
    site.config |= {"http": {"port": 0}, "telemetry": {"logs": "json"}}
    site.write()
    pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
    command = (sys.executable, "-m", "seedgate", "run", "-c", site.folder / "gateway.yaml")
    run = await asyncio.create_subprocess_exec(*command, **pipes)
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
        try:
            await run.stdout.readuntil(b"Open the console:")
            page = await browser.get((await run.stdout.readline()).decode().strip())
            assert (page.status, page.url.path_qs) == (200, "/chat/shop")
            stream = await browser.get(page.url, headers={"Accept": "text/event-stream"})
            await stream.content.readline()
        finally:
            run.send_signal(signal.SIGINT)
            _, log = await run.communicate()
    assert (run.returncode, b"Traceback" in log, b"token=" in log) == (0, False, False)
    assert "Stopping." in [json.loads(line)["message"] for line in log.splitlines()]
