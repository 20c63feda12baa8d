"""BERT's layers, with the paper's relation-aware attention (its equation 4) in the upper ones."""

import torch
from torch import Tensor, nn
from transformers import BertModel

from .relations import CODES, DISTANCES, RELATIONS, code_distances, code_relations

MASKED = -1e4


def split_heads(states: Tensor, heads: int) -> Tensor:
    return states.unflatten(-1, (heads, -1)).transpose(1, 2)


def merge_heads(states: Tensor) -> Tensor:
    return states.transpose(1, 2).flatten(2)


def mask_bias(allowed: Tensor) -> Tensor:
    return torch.where(allowed, 0.0, MASKED)


class Layer(nn.Module):
    """A copy of one pretrained layer."""

    def __init__(self, bert: BertModel, number: int, dropout: float) -> None:
        super().__init__()
        source, width = bert.encoder.layer[number], bert.config.hidden_size
        self.heads = bert.config.num_attention_heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out, self.attention_norm = nn.Linear(width, width), nn.LayerNorm(width)
        self.up = nn.Linear(width, bert.config.intermediate_size)
        self.down, self.norm = nn.Linear(bert.config.intermediate_size, width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        attention = source.attention.self
        parts = [attention.query.state_dict(), attention.key.state_dict(), attention.value.state_dict()]
        self.qkv.load_state_dict({name: torch.cat([part[name] for part in parts]) for name in parts[0]})
        for ours, theirs in [
            (self.out, source.attention.output.dense),
            (self.attention_norm, source.attention.output.LayerNorm),
            (self.up, source.intermediate.dense),
            (self.down, source.output.dense),
            (self.norm, source.output.LayerNorm),
        ]:
            ours.load_state_dict(theirs.state_dict())

    def project(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        query, key, value = self.qkv(states).chunk(3, -1)
        return query * (query.shape[-1] // self.heads) ** -0.5, key, split_heads(value, self.heads)

    def content_scores(self, query: Tensor, key: Tensor) -> Tensor:
        return split_heads(query, self.heads) @ key.unflatten(-1, (self.heads, -1)).permute(0, 2, 3, 1)

    def finish(self, states: Tensor, attended: Tensor) -> Tensor:
        states = self.attention_norm(states + self.dropout(self.out(merge_heads(attended))))
        return self.norm(states + self.dropout(self.down(nn.functional.gelu(self.up(states)))))

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.project(states)
        return self.finish(
            states, (self.content_scores(query, key) + bias.to(key.dtype)).softmax(-1, value.dtype) @ value
        )


class RatLayer(Layer):
    def __init__(self, bert: BertModel, number: int, dropout: float, relation_aware: bool) -> None:
        super().__init__(bert, number, dropout)
        size = bert.config.hidden_size // self.heads
        self.relation_aware = relation_aware
        self.relations = nn.Parameter(nn.init.xavier_uniform_(torch.empty(RELATIONS, size)))
        self.distances = nn.Parameter(nn.init.xavier_uniform_(torch.empty(DISTANCES, size)))
        self.head_bias = nn.Parameter(torch.zeros(self.heads, CODES))
        self.register_buffer("code_relations", code_relations(), persistent=False)
        self.register_buffer("code_distances", code_distances(), persistent=False)

    def attend(self, states: Tensor, edges: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor]:
        """`edges` is [batch, from, to, code], one-hot. Returns the new states and the attention."""
        query, key, value = self.project(states)
        scores = self.content_scores(query, key)
        if self.relation_aware:
            # The factors let these small new tables keep pace with the pretrained weights.
            keys = 3 * (self.relations[self.code_relations] + self.distances[self.code_distances])
            by_code = query.unflatten(-1, (self.heads, -1)) @ keys.T + 10 * self.head_bias
            scores = scores + (by_code @ edges.transpose(2, 3)).transpose(1, 2)
        attention = (scores if bias is None else scores + bias.to(scores.dtype)).softmax(-1, value.dtype)
        return self.finish(states, attention @ value), attention


class Encoder(nn.Module):
    """The embeddings and the lower layers."""

    def __init__(self, bert: BertModel, layers: int, dropout: float) -> None:
        super().__init__()
        embeddings = bert.embeddings
        # Frozen, so that words that training never saw keep their place; hence int8 from the start.
        words = embeddings.word_embeddings.weight.detach()
        scales = words.abs().amax(1, keepdim=True).clamp(min=1e-6) / 127
        self.register_buffer("words", (words / scales).round().to(torch.int8), persistent=False)
        self.register_buffer("word_scales", scales, persistent=False)
        positions = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        self.register_buffer("positions", positions.detach(), persistent=False)
        self.norm = nn.LayerNorm(bert.config.hidden_size)
        self.norm.load_state_dict(embeddings.LayerNorm.state_dict())
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(Layer(bert, number, dropout) for number in range(layers))

    def tokens(self, ids: Tensor, offsets: Tensor | float = 0.0) -> Tensor:
        words = nn.functional.embedding(ids, self.words) * nn.functional.embedding(ids, self.word_scales)
        # A joint sequence can outgrow the table of positions, and starts it again.
        positions = torch.arange(ids.shape[1], device=ids.device) % len(self.positions)
        states = self.dropout(self.norm(words + offsets + nn.functional.embedding(positions, self.positions)))
        bias = mask_bias(ids != 0)[:, None, None]
        for layer in self.layers:
            states = layer(states, bias)
        return states

    def forward(self, ids: Tensor, pooling: Tensor) -> Tensor:
        """The mean of each node's tokens. `pooling` is [batch, node, token]."""
        return (pooling / pooling.sum(-1, keepdim=True).clamp(min=1)) @ self.tokens(ids)
