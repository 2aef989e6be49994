"""The one agent loop. It knows no store and no channel: a turn goes in, and events come out."""
