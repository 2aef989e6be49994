import pytest

from gateway.config.faults import Faults
from gateway.config.posting import FeedSettings
from tests.gateway.config.support import SEED

FEED = "https://town.example/feed"


def load(files, keys, more=""):
    return files.load(seed=f"{SEED}{more}posting: {{to: 'telegram:-100', {keys}}}\n")


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ("topics: town", "nothing could move it"),
        ("feeds: town.example/feed", "whole address"),
        ("feeds: 'file:///feed.xml'", "whole address"),
        (f"feeds: [{{url: '{FEED}', every: 1s}}]", "too often"),
        (f"feeds: ['{FEED}', '{FEED}']", "listed twice"),
        ("every: 1h, cron: '@daily'", "only one"),
        ("cron: '0 9 31 2 *'", "no possible cron line"),
        ("answers: post", "does not answer itself"),
        ("answers: critic", "no seed `critic` has `posting`"),
        ("tips: true, quarantine: soon", "not a duration"),
    ],
)
def test_faults(files, keys, fault):
    with pytest.raises(Faults, match=fault):
        load(files, keys)


@pytest.mark.parametrize("written", ["0", "0s", "off"])
def test_quarantine_can_be_turned_off(files, written):
    assert load(files, f"tips: true, quarantine: {written}").seeds["post"].settings.posting.quarantine is None


def test_settings_that_others_override_are_warned_of(files):
    project = load(files, f"max_per_hour: 99, topics: town, feeds: [{{url: '{FEED}', category: sport}}]")
    assert len(project.warnings) == 2


def test_a_rule_can_name_the_feeds_runs(files):
    assert load(files, f"feeds: '{FEED}'", "rules: [{tool: credit, requesters: 'posting:feed', tier: deny}]\n")


def test_a_feeds_label_leaves_out_what_could_be_a_token():
    feed = FeedSettings(url="https://ana:pw@town.example/private/0123456789abcdef/feed.xml?key=k")
    assert feed.label == "town.example/private/…/feed.xml"
