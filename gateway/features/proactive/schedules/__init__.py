"""What starts runs at a time or on a webhook: the timetable, its scheduler, and the tools that add to it from chat."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature, Keep, Table, impersonal

LOOK_EVERY = 1.0  # for what commands and other processes have changed

FEATURE = Feature(
    __name__,
    built_ins=[BuiltIn("remind", __name__), BuiltIn("schedule_task", __name__)],
    tables=[
        Table(
            "Schedule",
            erase="timetable:erase",
            expire=Keep("open work"),
            restore="timetable:skip_overdue",
            rewind="timetable:rewind",
            starts_turns=True,
        ),
        impersonal("Occurrence", "times"),
        impersonal("HookDelivery", "digests", past_times=["at"]),
    ],
    triggers={"schedule": "occurrences:ScheduleTrigger", "webhook": "webhooks:WebhookTrigger"},
    toolset="tools:withheld_from_runs",
    on_resume="timetable:wake_held",
    jobs={"scheduler:check": LOOK_EVERY},
)
