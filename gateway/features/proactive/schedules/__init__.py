"""What starts runs at a time or on a webhook: the timetable, its scheduler, and the tools that add to it from chat."""
