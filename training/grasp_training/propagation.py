"""Semantic edges and relational graph attention (the paper's section 3.5)."""

import torch
from torch import Tensor, nn

from .relations import CODES, Q_Q_SEMANTIC, RELATIONS
from .transformer import mask_bias, merge_heads, split_heads

HEADS = 4
EDGE_TEMPERATURE = 0.5


class RgatLayer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.qkv = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, bias: Tensor, weights: Tensor, gate: Tensor | None) -> Tensor:
        query, key, value = (split_heads(part, HEADS) for part in self.qkv(self.norm(states)).chunk(3, -1))
        attention = ((query @ key.transpose(2, 3)) * weights + bias).softmax(-1, value.dtype)
        attended = (attention if gate is None else attention * gate) @ value
        states = states + self.dropout(self.out(merge_heads(attended)))
        return states + self.dropout(self.feed(states))


class Propagation(nn.Module):
    def __init__(self, width: int, layers: int, dropout: float, semantic_edges: bool) -> None:
        super().__init__()
        self.semantic_edges = semantic_edges
        self.scale = (width // HEADS) ** -0.5
        self.threshold = nn.Parameter(torch.tensor(0.3))
        self.relation_bias = nn.Parameter(0.1 * torch.randn(HEADS, CODES))
        self.layers = nn.ModuleList(RgatLayer(width, dropout) for _ in range(layers))

    def forward(
        self, states: Tensor, codes: Tensor, edges: Tensor, kinds: Tensor, attention: Tensor
    ) -> Tensor:
        """`kinds` is one-hot over word, table and column; `attention` is the paper's equation 5."""
        table = 10 * self.relation_bias
        bias = (edges @ table.T).permute(0, 3, 1, 2)
        connected = codes < RELATIONS
        weights, gate = torch.ones_like(attention), None
        if self.semantic_edges:
            probability = ((attention - self.threshold) / EDGE_TEMPERATURE).sigmoid()
            semantic = (probability > 0.5) & ~connected & (kinds[:, :, :1] > 0)
            connected = connected | semantic
            weights = torch.where(semantic, probability, weights)
            by_target = (kinds @ table[:, Q_Q_SEMANTIC : Q_Q_SEMANTIC + 3].T).transpose(1, 2)
            bias = bias + semantic[:, None].to(bias.dtype) * by_target[:, :, None]
            if self.training:
                # The straight-through estimator: 1 going forward, the probability's gradient going back.
                gate = (1 + weights - weights.detach())[:, None].to(bias.dtype)
        weights = (self.scale * weights)[:, None].to(bias.dtype)
        bias = bias + mask_bias(connected)[:, None].to(bias.dtype)
        for layer in self.layers:
            states = layer(states, bias, weights, gate)
        return states
