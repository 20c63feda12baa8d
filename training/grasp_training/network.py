"""The GRASP network. `Encoder` and `Scorer` are exported apart, so that the server can cache names."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import BertModel

from .batches import Batch
from .config import Config
from .head import Head
from .joint import name_groups, serialize
from .loss import TEMPERATURE, entity_loss
from .propagation import Propagation
from .relations import CODES, NODE_FEATURES, RELATIONS, T_HAS_C, T_HAS_C_PRIMARY
from .transformer import Encoder, RatLayer, mask_bias

GRAPH_INPUTS = ("features", "codes", "word_nodes", "table_nodes", "column_nodes")
TYPE_WIDTH = 64


def one_hot(places: Tensor, size: int) -> Tensor:
    """A place of -1 gives zeros."""
    return (places[..., None] == torch.arange(size, device=places.device, dtype=places.dtype)).float()


class Scorer(nn.Module):
    def __init__(self, bert: BertModel, config: Config) -> None:
        super().__init__()
        width, depth = bert.config.hidden_size, bert.config.num_hidden_layers
        self.config = config
        self.types = nn.Sequential(nn.Linear(3, TYPE_WIDTH, bias=False), nn.Linear(TYPE_WIDTH, width))
        self.features = nn.Sequential(
            nn.Linear(NODE_FEATURES, 128), nn.ReLU(), nn.Linear(128, width + config.graph_width)
        )
        numbers = range(depth - config.upper_layers, depth)
        self.layers = nn.ModuleList(RatLayer(bert, n, config.dropout, config.relation_aware) for n in numbers)
        self.narrow, self.norm = nn.Linear(width, config.graph_width), nn.LayerNorm(config.graph_width)
        self.propagation = Propagation(
            config.graph_width, config.rgat_layers, config.dropout, config.semantic_edges
        )
        self.head = Head(config.graph_width, config.cross_layers, config.dropout, config.dynamic_threshold)
        self.register_buffer("code_vectors", torch.eye(CODES), persistent=False)

    def forward(
        self,
        nodes: Tensor,
        features: Tensor,
        codes: Tensor,
        word_nodes: Tensor,
        table_nodes: Tensor,
        column_nodes: Tensor,
        bias: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`bias` masks padding, which only training has."""
        lists = (word_nodes, table_nodes, column_nodes)
        picks = [one_hot(places, nodes.shape[1]) for places in lists]
        kinds = torch.stack([pick.sum(1) for pick in picks], -1)
        described = self.features(features if self.config.node_features else 0 * features)
        early, late = described.split([nodes.shape[-1], self.config.graph_width], -1)
        edges = nn.functional.embedding(codes, self.code_vectors.to(early.dtype))

        states, attentions = nodes + self.types(kinds) + early, []
        for layer in self.layers:
            states, attention = layer.attend(states, edges, bias)
            attentions.append(attention)
        states = self.narrow(states) + late
        if self.config.rgat_layers:
            attention = sum(attentions[1:], attentions[0]).amax(1) / len(attentions)
            states = self.propagation(states, codes, edges, kinds, attention)
        states = self.norm(states)
        has_column = ((codes == T_HAS_C) | (codes == T_HAS_C_PRIMARY)).float()
        owns = picks[1] @ has_column @ picks[2].transpose(1, 2) > 0
        return self.head([pick @ states for pick in picks], [places >= 0 for places in lists], owns)


class Network(nn.Module):
    def __init__(self, bert: BertModel, config: Config) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(bert, config.lower_layers, config.dropout if config.fine_tune else 0.0)
        self.scorer = Scorer(bert, config)
        # Added to the start token of each name, they are the paper's [TAB] and [COL].
        self.markers = nn.Parameter(0.02 * torch.randn(2, bert.config.hidden_size)) if config.joint else None
        # A RAT layer's own parameters, unlike its submodules', are the new relation tables.
        self.upper = [
            p for layer in self.scorer.layers for part in layer.children() for p in part.parameters()
        ]
        self.encoder.requires_grad_(config.fine_tune)
        self.remembered: dict[tuple[int, ...], Tensor] = {}

    def parameter_groups(self) -> list[dict[str, Any]]:
        pretrained = {*self.encoder.parameters(), *self.upper}
        return [
            {"params": list(self.encoder.parameters()), "lr": self.config.lower_rate},
            {"params": self.upper, "lr": self.config.upper_rate},
            {"params": [p for p in self.parameters() if p not in pretrained], "lr": self.config.rate},
        ]

    def nodes(self, batch: Batch) -> Tensor:
        vectors = [self.encoder(batch["question_ids"], batch["question_pooling"]).flatten(0, 1)]
        encode = self.remembered_names if self.training and not self.config.fine_tune else self.names
        vectors += [encode(ids) for ids in name_groups(batch)]
        return nn.functional.embedding(batch["node_sources"].clamp(min=0), torch.cat(vectors).float())

    def names(self, ids: Tensor) -> Tensor:
        return self.encoder(ids, (ids != 0)[:, None].float())[:, 0]

    def remembered_names(self, ids: Tensor) -> Tensor:
        """A frozen encoder need not read a name twice, which makes training on a CPU three times as fast."""
        keys = [tuple(filter(None, row)) for row in ids.tolist()]
        new = [row for row, key in enumerate(keys) if key not in self.remembered]
        if new:
            self.remembered.update(zip((keys[row] for row in new), self.names(ids[new]), strict=True))
        return torch.stack([self.remembered[key] for key in keys])

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        return (
            self.score_joint(serialize(batch))
            if self.config.joint
            else self.score(self.nodes(batch), batch, batch["node_sources"] >= 0)
        )

    def score_joint(self, joint: Batch) -> tuple[Tensor, Tensor, Tensor]:
        ids = joint["ids"]
        marked = torch.stack([one_hot(joint[kind], ids.shape[1]).sum(1) for kind in GRAPH_INPUTS[3:]], -1)
        return self.score(self.encoder.tokens(ids, marked @ self.markers), joint, ids != 0)

    def score(self, nodes: Tensor, graph: Batch, exists: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        codes = torch.where(exists[:, None], graph["codes"].int(), RELATIONS)
        inputs = (codes if name == "codes" else graph[name] for name in GRAPH_INPUTS)
        return self.scorer(nodes, *inputs, mask_bias(exists)[:, None, None])

    def step(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and the logits by kind of node."""
        tables, columns, thresholds = self(batch)
        parts = {"table": (tables, thresholds[:, :1]), "column": (columns, thresholds[:, 1:])}
        losses = {
            kind: entity_loss(*part, batch[f"{kind}_labels"], self.config) for kind, part in parts.items()
        }
        logits = {kind: (scores - threshold) / TEMPERATURE for kind, (scores, threshold) in parts.items()}
        return losses["table"] + 0.5 * losses["column"], logits
