"""The child process that runs llama.cpp's server."""

import xllamacpp

from gateway.llm.local.child import work

_running: list[object] = []  # the server stops when its last reference goes


def start(path: str, api_key: str, context_window: int, chat_template: str) -> str:
    """Load the model, and return the address that it is served on."""
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.model_alias = {"local"}
    params.chat_template = chat_template
    params.n_ctx = context_window

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [api_key]
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = 1  # errors only

    params.cache_ram_mib = 128  # for the prompts of other conversations; the default is 8 GB
    if chat_template:  # a model that needs our template; any other keeps the sampling that its file recommends
        params.sampling.temp = 0.0  # one unlucky token spoils a call
        params.n_predict = 512  # or it can ramble until the context is full

    server = xllamacpp.Server(params)
    _running.append(server)
    return str(server.listening_address)


if __name__ == "__main__":
    work(start)
