import json

import gguf
import numpy as np
import pytest

from gateway.llm.local.convert import Conversion
from gateway.llm.local.header import Header, read_header
from tests.gateway.llm.local.fakes import HEADS, WIDTH, tiny_repository, tiny_weights


def test_weights_survive_and_rotated_rows_are_interleaved(tiny_gguf):
    stored = {t.name: gguf.dequantize(t.data, t.tensor_type) for t in gguf.GGUFReader(tiny_gguf).tensors}
    original = tiny_weights()
    half = WIDTH // HEADS // 2
    rows = [head * 2 * half + side * half + row for head in range(HEADS) for row in range(half) for side in (0, 1)]
    for part, order in {"q": rows, "k": rows, "v": range(WIDTH)}.items():
        expected = original[f"model.layers.0.self_attn.{part}_proj.weight"][list(order)]
        np.testing.assert_allclose(stored[f"blk.0.attn_{part}.weight"], expected, atol=0.05)


def test_the_header_reads_back(tiny_gguf):
    assert read_header(tiny_gguf) == Header("llama", 2048, "<|im_start|>{{ messages[0].content }}")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (tiny_repository(rope_scaling={"rope_type": "llama3"}), "RoPE scaling"),
        (tiny_repository() | {"tokenizer.json": json.dumps({"pre_tokenizer": None}).encode()}, "tokenizer"),
        (tiny_repository() | {"model.safetensors": b"<html>Not found</html>"}, "damaged"),
        ({}, "no config.json"),
    ],
)
def test_refuses_what_it_would_get_wrong(tmp_path, files, reason):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match=reason):
        Conversion(tmp_path).write(tmp_path / "out.gguf")
