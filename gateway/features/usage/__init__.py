"""Which model answers, and what it costs."""

from gateway.features import NO_OPEN_WORK, Feature, Keep, Table, impersonal

FEATURE = Feature(
    __name__,
    tables=[
        Table("UsageRow", erase="ledger:erase_requests", expire=Keep("figures"), restore=NO_OPEN_WORK),
        Table("UsageDay", erase="ledger:erase_days", expire=Keep("figures"), restore=NO_OPEN_WORK),
        impersonal("Reservation", "ids, for the length of a model call"),
        impersonal("RecentMessage", "ids, for a minute"),
    ],
    jobs={"days:follow_timezone": 10},
)
