"""The codes of crates/core/src/model/relation.rs: a relation, or RELATIONS + distance for none."""

import torch
from torch import Tensor

RELATIONS = 32
DISTANCES = 9  # 0 to 7, then no path
CODES = RELATIONS + 8
SELF, T_HAS_C, T_HAS_C_PRIMARY, DEFAULT, Q_Q_SEMANTIC = 0, 3, 5, 15, 16
NODE_FEATURES = 56  # crates/core/src/model/graph.rs


def code_relations() -> Tensor:
    return torch.tensor([*range(RELATIONS)] + [DEFAULT] * (CODES - RELATIONS))


def code_distances() -> Tensor:
    return torch.tensor([0] + [1] * (RELATIONS - 1) + [DISTANCES - 1, *range(1, CODES - RELATIONS)])
