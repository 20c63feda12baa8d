"""Makes the word list and the word vectors that the shortlist compares names with."""

import argparse
from pathlib import Path

import torch
import wordfreq
from torch import Tensor, nn
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

TEACHERS = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2")
WORDS = 48_000
DIMENSIONS = 160  # `DIMENSIONS` in crates/core/src/model/vectors.rs


def common_words() -> list[str]:
    """English words, the most frequent first, less the plurals of those listed."""
    words = [w for w in wordfreq.top_n_list("en", 70_000) if w.isascii() and w.isalpha()]
    rank = {word: i for i, word in enumerate(words)}
    # A frequent word in -s, such as "news", may not mean its stem.
    return [w for w in words if not (rank[w] > 5_000 and w.endswith("s") and w[:-1] in rank)][:WORDS]


@torch.inference_mode()
def embed(teacher: str, words: list[str]) -> Tensor:
    tokenizer = AutoTokenizer.from_pretrained(teacher)
    model = AutoModel.from_pretrained(teacher, dtype=torch.bfloat16).eval()
    tokens = tokenizer(words).input_ids
    lengths = torch.tensor([len(ids) for ids in tokens])
    vectors = torch.empty(len(words), model.config.hidden_size)
    batches = [rows for n in lengths.unique() for rows in (lengths == n).nonzero()[:, 0].split(256)]
    for rows in tqdm(batches, desc=teacher):
        ids = torch.tensor([tokens[row] for row in rows])
        vectors[rows] = model(ids).last_hidden_state.float().mean(1)
    vectors = nn.functional.normalize(vectors, dim=1)
    return nn.functional.normalize(vectors - vectors.mean(0), dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the folder to write words.txt and words.i8 to")
    folder = parser.parse_args().model
    words = common_words()
    vectors = torch.cat([embed(teacher, words) for teacher in TEACHERS], dim=1)
    # Weighting by frequency spends the dimensions on the words that schemas use, not on surnames.
    weighted = vectors * (torch.arange(len(words))[:, None] + 2_000) ** -0.5
    axes = torch.linalg.eigh(weighted.T @ weighted).eigenvectors[:, -DIMENSIONS:]
    unit = nn.functional.normalize(vectors @ axes, dim=1)
    (folder / "words.txt").write_text("\n".join(words) + "\n")
    (unit * 256).round().clamp(-127, 127).to(torch.int8).numpy().tofile(folder / "words.i8")


if __name__ == "__main__":
    main()
