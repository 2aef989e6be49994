"""The embedded model: llama.cpp's server in a child process, reached like any other OpenAI-compatible endpoint.

`server.serve` is the way in. Fetching and inference each run in a process of their own, so that neither
leaves its libraries or its memory in the gateway.
"""
