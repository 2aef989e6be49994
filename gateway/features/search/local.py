"""Embeddings on this machine, from a small ONNX model."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from gateway.config.memory import ONNX_FILE, TOKENIZER_FILE
from gateway.llm.local.source import cache_folder

log = logging.getLogger(__name__)

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # pinned, since stored vectors must stay comparable
WEIGHTS = "onnx/model_quantized.onnx"
MOST_TOKENS = 256
BATCH_TOKENS = 1024


class LocalModel:
    """An ONNX embedding model. Every method blocks, and may be called from several threads."""

    def __init__(self, folder: str | None) -> None:
        """With no `folder`, the default model, which is downloaded the first time."""
        if folder:
            weights, tokenizer = Path(folder, ONNX_FILE), Path(folder, TOKENIZER_FILE)
        else:
            weights, tokenizer = _fetched(WEIGHTS), _fetched(TOKENIZER_FILE)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # so that indexing leaves the other cores to conversations
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch(list(texts))
        rows: dict[int, NDArray[np.float32]] = {}
        for batch in by_length([len(encoding.ids) for encoding in encodings]):
            rows.update(zip(batch, self._pooled([encodings[index] for index in batch]), strict=True))
        return np.stack([rows[index] for index in range(len(texts))])

    def _pooled(self, encodings: Sequence[Encoding]) -> NDArray[np.float32]:
        """The sum of each text's token vectors, which points the same way as their mean."""
        ids = np.zeros((len(encodings), max(len(encoding.ids) for encoding in encodings)), np.int64)
        mask = np.zeros_like(ids)
        for row, encoding in enumerate(encodings):
            ids[row, : len(encoding.ids)], mask[row, : len(encoding.ids)] = encoding.ids, 1
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {each.name: offered[each.name] for each in self._session.get_inputs()})[0]
        return np.asarray((states * mask[..., None]).sum(axis=1), np.float32)


def by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Batches of indexes. Each text is padded to its batch's longest, so those of like length go together."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _fetched(file: str) -> Path:
    folder = cache_folder() / REPOSITORY / REVISION
    if not (folder / file).exists():
        from huggingface_hub import hf_hub_download

        if file == WEIGHTS:
            log.info("Downloading %s (23 MB) into %s. This happens once.", REPOSITORY, folder.parent)
        hf_hub_download(REPOSITORY, file, revision=REVISION, local_dir=folder)
    return folder / file
