"""The Python API. Every surface takes its turns through the gateway's own loop and guard."""
