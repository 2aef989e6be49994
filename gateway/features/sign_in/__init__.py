"""Who is at a browser: one-time links, the console's sessions, and what each person may do there."""

from gateway.features import Delete, Feature, Table

FEATURE = Feature(
    __name__,
    tables=[
        Table("OneTimeLink", erase=Delete("person"), expire=Delete("expires_at"), restore=Delete()),
        Table("ConsoleSession", erase=Delete("person"), expire=Delete("expires_at"), restore=Delete()),
    ],
    on_start="sessions:follow_settings",
)
