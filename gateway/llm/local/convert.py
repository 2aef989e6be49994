"""Turn a Llama-architecture model from safetensors into a Q8_0 GGUF file, one tensor at a time.

A model that this cannot convert faithfully raises ValueError, with the reason.
"""

import json
import math
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType, GGUFWriter, TokenType
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

DESCRIPTION_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")

# llama.cpp has its ways of splitting text built in, and wants the name of one. The keys are tokenizer.json's steps.
_PRE_TOKENIZERS: dict[tuple[str, ...], str] = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}

Json = dict[str, Any]
_STORAGE = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    """A tensor in a safetensors file. That library's numpy reader has no bfloat16, which most models use."""

    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def read(self) -> NDArray[np.float32]:
        stored = np.fromfile(self.file, _STORAGE[self.dtype], math.prod(self.shape), offset=self.offset)
        if self.dtype == "BF16":  # the upper half of a float32
            stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
        return np.asarray(stored, dtype=np.float32).reshape(self.shape)


def list_tensors(folder: Path) -> dict[str, Tensor]:
    tensors = {}
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            if length > path.stat().st_size:
                raise ValueError(f"{path.name} is damaged")
            entries = json.loads(file.read(length))
        entries.pop("__metadata__", None)
        for name, entry in entries.items():
            if entry["dtype"] not in _STORAGE:
                raise ValueError(f"its weights are {entry['dtype']}")
            tensors[name] = Tensor(path, 8 + length + entry["data_offsets"][0], entry["dtype"], tuple(entry["shape"]))
    return tensors


class Conversion:
    """The plan for converting a model.

    Made from the description files alone, so that an unfit model is refused before its weights are downloaded.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._config = self._load("config.json")
        if (architecture := self._config.get("model_type")) != "llama":
            raise ValueError(f"its architecture is {architecture}, not llama")
        self._rope: Json = self._config.get("rope_scaling") or self._config.get("rope_parameters") or {}
        if self._rope.get("rope_type", self._rope.get("type", "default")) != "default":
            raise ValueError("it uses RoPE scaling")
        self._tokenizer = self._load("tokenizer.json")
        self._pre_tokenizer = _pre_tokenizer(self._tokenizer)
        self._heads: int = self._config["num_attention_heads"]
        self._kv_heads: int = self._config.get("num_key_value_heads") or self._heads

    def write(self, target: Path) -> None:
        tensors = self._tensors()
        with closing(GGUFWriter(target, "llama")) as writer:
            self._add_dimensions(writer)
            self._add_vocabulary(writer)
            for name, tensor in tensors.items():
                kind = _storage_type(tensor)
                size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind)))
                writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            console = Console(stderr=True)
            for name, tensor in track(tensors.items(), "Converting", console=console, disable=not console.is_terminal):
                writer.write_tensor_data(gguf.quantize(self._values(name, tensor), _storage_type(tensor)))

    def _load(self, name: str) -> Json:
        path = self._folder / name
        if not path.exists():
            raise ValueError(f"it has no {name}")
        return dict(json.loads(path.read_bytes()))

    def _tensors(self) -> dict[str, Tensor]:
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, self._config["num_hidden_layers"])
        tensors = {}
        for name, tensor in list_tensors(self._folder).items():
            renamed = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if renamed is None:
                raise ValueError(f"it has an unknown tensor, {name}")
            tensors[renamed] = tensor
        return tensors

    def _values(self, name: str, tensor: Tensor) -> NDArray[np.float32]:
        values = tensor.read()
        if ".attn_q." in name:
            return _interleave_halves(values, self._heads)
        if ".attn_k." in name:
            return _interleave_halves(values, self._kv_heads)
        return values

    def _add_dimensions(self, writer: GGUFWriter) -> None:
        config = self._config
        head_size = config.get("head_dim") or config["hidden_size"] // self._heads
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_head_count(self._heads)
        writer.add_head_count_kv(self._kv_heads)
        writer.add_key_length(head_size)
        writer.add_value_length(head_size)
        writer.add_rope_dimension_count(head_size)
        writer.add_rope_freq_base(self._rope.get("rope_theta") or config.get("rope_theta", 10_000))
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    def _add_vocabulary(self, writer: GGUFWriter) -> None:
        model = self._tokenizer["model"]
        known = {index: (text, TokenType.NORMAL) for text, index in model["vocab"].items()}
        for token in self._tokenizer["added_tokens"]:
            known[token["id"]] = (token["content"], TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED)
        tokens = [known.get(i, (f"[PAD{i}]", TokenType.UNUSED)) for i in range(self._config["vocab_size"])]
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self._pre_tokenizer)
        writer.add_token_list([text for text, _ in tokens])
        writer.add_token_types([kind for _, kind in tokens])
        gguf.SpecialVocab(self._folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _pre_tokenizer(tokenizer: Json) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in splitter.get("pretokenizers", [splitter]))
    if steps not in _PRE_TOKENIZERS:
        raise ValueError("its tokenizer is neither SmolLM's nor GPT-2's kind")
    return _PRE_TOKENIZERS[steps]


def _storage_type(tensor: Tensor) -> GGMLQuantizationType:
    if len(tensor.shape) == 1:
        return GGMLQuantizationType.F32
    block_size, _ = gguf.GGML_QUANT_SIZES[GGMLQuantizationType.Q8_0]
    return GGMLQuantizationType.F16 if tensor.shape[-1] % block_size else GGMLQuantizationType.Q8_0


def _interleave_halves(values: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates the two halves of a head against each other; llama.cpp rotates neighbouring rows."""
    return values.reshape(heads, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)
