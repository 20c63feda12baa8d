"""Entity cross-attention, cosine scores and the dynamic thresholds (the paper's section 3.6)."""

import torch
from torch import Tensor, nn

from .transformer import mask_bias, merge_heads, split_heads

HEADS = 8


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.scale = (width // HEADS) ** -0.5

    def forward(self, queries: Tensor, sources: Tensor, bias: Tensor) -> Tensor:
        key, value = (split_heads(part, HEADS) for part in self.key_value(sources).chunk(2, -1))
        scores = split_heads(self.query(queries), HEADS) @ key.transpose(2, 3) * self.scale
        return merge_heads((scores + bias).softmax(-1) @ value)


class Gate(nn.Module):
    """The paper's equation 11."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.gate, self.norm, self.dropout = (
            nn.Linear(2 * width, width),
            nn.LayerNorm(width),
            nn.Dropout(dropout),
        )

    def forward(self, states: Tensor, context: Tensor) -> Tensor:
        return self.norm(
            states + self.dropout(self.gate(torch.cat([states, context], -1)).sigmoid() * context)
        )


class CrossLayer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.from_columns, self.from_schema = Attention(width), Attention(width)
        # A column has one table, and attention over one key is its value.
        self.from_table = nn.Linear(width, width)
        self.table_gate, self.column_gate, self.question_gate = (Gate(width, dropout) for _ in range(3))

    def forward(
        self,
        question: Tensor,
        tables: Tensor,
        columns: Tensor,
        owns: Tensor,
        own_bias: Tensor,
        schema_bias: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        context = self.from_columns(tables, columns, own_bias) * owns.amax(-1, keepdim=True)
        tables = self.table_gate(tables, context)
        columns = self.column_gate(columns, owns.transpose(1, 2) @ self.from_table(tables))
        schema = torch.cat([tables, columns], 1)
        return self.question_gate(question, self.from_schema(question, schema, schema_bias)), tables, columns


class Verdict(nn.Module):
    """The scores of one kind of entity, and their threshold (the paper's equation 12)."""

    def __init__(self, width: int, dynamic_threshold: bool) -> None:
        super().__init__()
        self.dynamic_threshold = dynamic_threshold
        self.question = nn.Linear(width, width)
        self.entity = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.threshold = nn.Sequential(nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))
        nn.init.zeros_(self.threshold[2].weight)
        nn.init.constant_(self.threshold[2].bias, 0.2)

    def forward(self, question: Tensor, entities: Tensor, exists: Tensor) -> tuple[Tensor, Tensor]:
        question, projected = self.question(question).float(), self.entity(entities).float()
        products = (projected * question).sum(-1)
        scores = products * (projected.square().sum(-1) * question.square().sum(-1) + 1e-8).rsqrt()
        if not self.dynamic_threshold:
            return scores, torch.zeros_like(scores[:, :1])
        summary = (5 * scores + mask_bias(exists)).softmax(-1)[:, None] @ entities
        return scores, self.threshold(summary)[:, 0].float().tanh()


class Head(nn.Module):
    def __init__(self, width: int, layers: int, dropout: float, dynamic_threshold: bool) -> None:
        super().__init__()
        self.word_attention = Attention(width)
        self.question = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.layers = nn.ModuleList(CrossLayer(width, dropout) for _ in range(layers))
        self.tables, self.columns = Verdict(width, dynamic_threshold), Verdict(width, dynamic_threshold)

    def forward(
        self, nodes: list[Tensor], exist: list[Tensor], owns: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The lists hold words, tables and columns. `owns` is [batch, table, column]."""
        words, tables, columns = nodes
        words = words + self.word_attention(words, words, mask_bias(exist[0])[:, None, None])
        shares = exist[0][:, None].float()
        question = self.question((shares / shares.sum(-1, keepdim=True)) @ words)
        own_bias, schema_bias = mask_bias(owns)[:, None], mask_bias(torch.cat(exist[1:], 1))[:, None, None]
        for layer in self.layers:
            question, tables, columns = layer(question, tables, columns, owns.float(), own_bias, schema_bias)
        table_scores, table_threshold = self.tables(question, tables, exist[1])
        column_scores, column_threshold = self.columns(question, columns, exist[2])
        return table_scores, column_scores, torch.cat([table_threshold, column_threshold], 1)
