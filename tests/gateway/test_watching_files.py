"""Which saved files a running gateway notices."""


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
