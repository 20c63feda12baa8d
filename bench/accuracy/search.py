"""The baselines. Each ranks a database's tables by one document for each."""

import hashlib
import sqlite3
from collections.abc import Callable
from functools import cached_property

import bm25s
import numpy as np
import Stemmer

from common.minilm import FLOAT, MiniLM
from harness import REPOSITORY

#: From documents and questions to a row of scores for each question.
Search = Callable[[list[str], list[str]], np.ndarray]
CACHE = REPOSITORY / "build/embeddings.sqlite"


def bm25(documents: list[str], questions: list[str]) -> np.ndarray:
    """Lucene's variant, with English stop words and stems."""

    def terms(texts: list[str]) -> list[list[str]]:
        return bm25s.tokenize(
            texts, stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False
        )

    index = bm25s.BM25()
    index.index(terms(documents), show_progress=False)
    nothing = np.zeros(len(documents))
    return np.array([index.get_scores(query) if query else nothing for query in terms(questions)])


class EmbeddingSearch:
    """Cosine similarity, with float weights. Vectors are kept from one run to the next."""

    def __init__(self) -> None:
        self.cache = sqlite3.connect(CACHE)
        self.cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")

    def __call__(self, documents: list[str], questions: list[str]) -> np.ndarray:
        with self.cache:
            return np.array([*map(self._vector, questions)]) @ np.array([*map(self._vector, documents)]).T

    @cached_property
    def _model(self) -> MiniLM:
        return MiniLM(FLOAT)

    def _vector(self, text: str) -> np.ndarray:
        digest = hashlib.sha256(text.encode()).digest()
        if row := self.cache.execute("SELECT vector FROM vectors WHERE digest = ?", [digest]).fetchone():
            return np.frombuffer(row[0], np.float32)
        vector = self._model.embed(text)
        self.cache.execute("INSERT INTO vectors VALUES (?, ?)", [digest, vector.tobytes()])
        return vector
