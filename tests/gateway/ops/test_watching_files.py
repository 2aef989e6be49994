"""Which saved files a running gateway notices."""

import os
import time

from gateway.app import service


async def test_an_edit_to_a_module_that_a_reload_added_asks_for_a_restart(site):
    desk = await site.desk()
    await site.start()
    (module := site.folder / "more.py").write_text("")
    site.config["tools"]["modules"].append("more.py")
    await site.reload()
    await site.service.reloader.check()
    module.write_text("EDITED = True\n")
    await site.service.reloader.check()
    await desk.reviews.expect("Restart the gateway to apply the change to more.py")


async def test_a_file_that_is_saved_during_the_start_is_applied(site, monkeypatch):
    async def slow_download(runtime, project):
        (seed := site.folder / "seeds" / "shop.yaml").write_text("instructions: Edited.")
        os.utime(seed, ns=(time.time_ns(),) * 2)  # a file system's own clock is coarse

    monkeypatch.setattr(service, "prepare_models", slow_download)
    site.seed("shop")
    await site.start()
    await site.until(lambda: site.runtime.project.seeds["shop"].settings.instructions == "Edited.")
