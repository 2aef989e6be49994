"""The Python API. Every surface takes its turns through the gateway's own loop and guard.

The surfaces are `generation`, `making` and `agents`, `gateway` and `teams/`. Each has `options/` check its arguments,
and gives a turn to `calls/`, which watches it on one of the `roads/`. The other modules hold what a program is handed.
"""
