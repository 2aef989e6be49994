from gateway.app.console.reports import lists
from tests.gateway.app.console.test_reports import every_page
from tests.gateway.features.proactive.schedules.support import RARELY, tick


async def test_the_schedules_of_the_seeds_files_come_a_page_at_a_time(console, monkeypatch):
    monkeypatch.setattr(lists, "PER_PAGE", 2)
    names = ("job-a", "job-b", "job-c")
    entry = {"cron": RARELY, "text": "Hello.", "to": "web:shop"}
    console.site.seeds["shop"]["schedules"] = [entry | {"name": name} for name in names]
    await console.start()
    await tick(console.site)
    pages = await every_page(console, "/schedules")
    assert [[name for name in names if name in page] for page in pages] == [["job-a", "job-b"], ["job-c"]]
