"""What to build and how long to train it. The defaults are the shipped model."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Config:
    name: str = "grasp-minilm"
    seed: int = 42
    # A model's folder, from the repository's root, whose ranker is kept and whose network is trained further.
    start_from: str = ""

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    # One sequence for question and schema, as in the paper. The server runs only the separate form.
    joint: bool = False
    lower_layers: int = 4
    upper_layers: int = 2
    graph_width: int = 192

    # Whether the lower layers learn; the upper ones always do. It makes a step three times as dear.
    fine_tune: bool = False
    # Each other part of the paper can be switched off.
    relation_aware: bool = True
    semantic_edges: bool = True
    rgat_layers: int = 3
    cross_layers: int = 3
    dynamic_threshold: bool = True
    node_features: bool = True

    cross_entropy_weight: float = 1.0
    contrastive_weight: float = 0.1
    margin_weight: float = 0.1

    ranker_steps: int = 7_000
    steps: int = 2_500
    # Runs the schedule faster if the steps would not fit, at the price of repeatability. 0 is off.
    minutes: float = 0.0
    batch_size: int = 16
    lower_rate: float = 1.5e-4
    upper_rate: float = 2e-4
    rate: float = 8e-4
    dropout: float = 0.0
    # Processes of `grasp features`. The order of the batches depends on their number.
    workers: int = 1

    # Ships with the model; docs/training.md says how it is chosen.
    margin: float = 0.23

    def updated(self, settings: list[str]) -> "Config":
        """Applies TOML files and `key=value` pairs, in order."""
        values: dict[str, Any] = {}
        for setting in settings:
            values |= tomllib.loads(setting if "=" in setting else Path(setting).read_text())
        return replace(self, **values)
