"""How well keywords, the local model's vectors and their fusion find a note, on a model-labelled set.

python -m benchmarks.retrieval
"""

from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import numpy as np
import yaml

from benchmarks.report import Report
from gateway.features.search.index import CANDIDATES, LEAST_SIMILARITY, fuse
from gateway.features.search.keywords import Keywords
from gateway.features.search.local import LocalModel

KINDS = ("literal", "name", "paraphrase")
METHODS = ("Keywords", "Vectors", "Fusion")


def labelled_set() -> tuple[list[str], list[tuple[str, str, int]]]:
    """The notes, and each question with its kind and the index of the note that answers it."""
    cases = yaml.safe_load(Path(__file__).with_name("retrieval_set.yaml").read_text(encoding="utf-8"))
    questions = [(case[kind], kind, index) for index, case in enumerate(cases) for kind in KINDS if kind in case]
    return [case["note"] for case in cases], questions


def unit_vectors(model: LocalModel, texts: list[str]) -> np.ndarray:
    rows = model.embed(texts)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def best(scores: Iterable[tuple[int, float]]) -> dict[int, float]:
    return dict(sorted(scores, key=lambda pair: -pair[1])[:CANDIDATES])


def main() -> None:
    notes, questions = labelled_set()
    model, keywords = LocalModel(None), Keywords(enumerate(notes))
    vectors = unit_vectors(model, notes)
    ranks: list[tuple[str, list[float]]] = []
    for question, kind, answer in questions:
        by_word = best(keywords.scores(question).items())
        by_meaning = best(enumerate((vectors @ unit_vectors(model, [question])[0]).tolist()))
        fused = [key for key in fuse(by_word, by_meaning) if key in by_word or by_meaning[key] >= LEAST_SIMILARITY]
        orders = (list(by_word), list(by_meaning), fused)
        ranks.append((kind, [order.index(answer) + 1 if answer in order else np.inf for order in orders]))

    report = Report(*METHODS)
    for kinds in (*([kind] for kind in KINDS), KINDS):
        columns = list(zip(*(found for kind, found in ranks if kind in kinds), strict=True))
        name = f"{kinds[0] if len(kinds) == 1 else 'all'} ({len(columns[0])})"
        for top in (1, 5):
            shares = (f"{mean(rank <= top for rank in column):.2f}" for column in columns)
            report.add(f"{name}: in the first {top}", *shares)
    print(report)


if __name__ == "__main__":
    main()
