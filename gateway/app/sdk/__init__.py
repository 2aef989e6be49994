"""The Python API. Every surface takes its turns through the gateway's own loop and guard.

The surfaces are `generation`, `factories` and `agents`, `gateway` and `teams/`. Each has `options/` check its
arguments, and has `backends` submit a turn to the engine, with the hooks in `calls/`. The other modules
hold what a program is handed.
"""
