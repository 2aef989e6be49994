"""A Llama model of a few kilobytes, and a Hugging Face that serves it."""

import hashlib
import json

import numpy as np
from aiohttp import web
from tokenizers.pre_tokenizers import ByteLevel

COMMIT = "a" * 40
WIDTH, HEADS = 32, 2


def tiny_weights():
    vocabulary = 256 + 3
    shapes = {"model.embed_tokens.weight": (vocabulary, WIDTH), "model.norm.weight": (WIDTH,)}
    for name in ("input_layernorm", "post_attention_layernorm"):
        shapes[f"model.layers.0.{name}.weight"] = (WIDTH,)
    for name in [f"self_attn.{part}" for part in "qkvo"] + ["mlp.gate", "mlp.up", "mlp.down"]:
        shapes[f"model.layers.0.{name}_proj.weight"] = (WIDTH, WIDTH)
    random = np.random.default_rng(0)
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


def as_safetensors(weights):
    index, data = {}, b""
    for name, values in weights.items():
        stored = (values.view(np.uint32) >> 16).astype("<u2").tobytes()
        index[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": [len(data), len(data) + len(stored)]}
        data += stored
    header = json.dumps(index).encode()
    return len(header).to_bytes(8, "little") + header + data


def tiny_repository(**changes):
    tokens = ["<|im_start|>", "<|im_end|>", "ab", *sorted(ByteLevel.alphabet())]
    config = {
        "model_type": "llama",
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": HEADS,
        "max_position_embeddings": 2048,
        "rms_norm_eps": 1e-5,
        "vocab_size": len(tokens),
        "bos_token_id": 0,
        "eos_token_id": 1,
    }
    tokenizer = {
        "added_tokens": [{"id": i, "content": tokens[i], "special": True} for i in (0, 1)],
        "pre_tokenizer": {"type": "ByteLevel"},
        "model": {"type": "BPE", "vocab": {text: i for i, text in enumerate(tokens)}, "merges": ["a b"]},
    }
    return {
        "config.json": json.dumps(config | changes).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": json.dumps({"chat_template": "<|im_start|>{{ messages[0].content }}"}).encode(),
        "model.safetensors": as_safetensors(tiny_weights()),
    }


class FakeHub:
    """One repository, acme/tiny."""

    def __init__(self):
        self.files = {}
        self.claimed_size = None
        self.cut_short = None
        self.refusal = None
        self.requests = 0
        self.downloads = []
        self.app = web.Application(middlewares=[self._gate])
        self.app.router.add_get("/api/models/acme/tiny", self._info)
        self.app.router.add_get(f"/api/models/acme/tiny/tree/{COMMIT}", self._tree)
        self.app.router.add_get(f"/acme/tiny/resolve/{COMMIT}/{{file:.+}}", self._file)

    @web.middleware
    async def _gate(self, request, handler):
        self.requests += 1
        return self.refusal() if self.refusal else await handler(request)

    async def _info(self, request):
        return web.json_response({"id": "acme/tiny", "sha": COMMIT})

    async def _tree(self, request):
        sizes = {path: self.claimed_size or len(data) for path, data in self.files.items()}
        return web.json_response([{"type": "file", "path": path, "size": sizes[path], "oid": "0"} for path in sizes])

    async def _file(self, request):
        name = request.match_info["file"]
        data = self.files[name]
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(data).hexdigest()}
        if request.method == "GET":
            self.downloads.append(name)
            if name == self.cut_short:
                data = data[: len(data) // 2]
        return web.Response(body=data, headers=headers)
