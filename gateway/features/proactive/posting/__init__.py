"""Seeds that decide for themselves to post: a stimulus passes the observer, the writer and the publisher."""

from gateway.features import ChatCommand, Delete, Feature, Keep, Table
from gateway.features.proactive.schedules import LOOK_EVERY

FEATURE = Feature(
    __name__,
    tables=[
        Table(
            "PollState",
            erase=Keep("digests of feeds"),
            expire=Keep("digests of feeds"),
            restore=Delete(),  # what feeds have brought since may have been posted, so their next poll is a first one
            rewind="poll_state:rewind",
        ),
        Table(
            "Observation",
            erase="tips:erase",
            expire=Keep("numbers, which posting prunes"),
            restore="observer:discard_drafts",
            past_times=["at", "ended_at"],
        ),
    ],
    commands={"tip": ChatCommand("Send a lead, which may become a public post", "tips:are_offered", "tips:take")},
    triggers={"posting": "publisher:Publisher"},
    jobs={"poller:check": LOOK_EVERY},
)
