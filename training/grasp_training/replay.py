"""Stores PyTorch's scores of a few cases, which a Rust test expects of the int8 model too."""

import json
from dataclasses import replace
from pathlib import Path

import torch

from .batches import Features
from .network import Network

CASES = Path(__file__).parents[1] / "data/replay"


@torch.no_grad()
def write_replay(network: Network, features: Features, path: Path) -> None:
    batches = replace(features, mix=CASES / "mix.json").held_out("network", 1)
    cases = []
    for batch in sorted(batches, key=lambda batch: int(batch["facts"][0, 3])):
        outputs = ([round(score, 4) for score in scores[0].tolist()] for scores in network(batch))
        cases.append(json.dumps(dict(zip(("tables", "columns", "thresholds"), outputs, strict=True))))
    path.write_text("[\n" + ",\n".join(cases) + "\n]\n")
