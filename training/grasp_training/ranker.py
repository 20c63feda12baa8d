"""The shortlist's ranker: tables compete for the question's words, and tell their neighbours."""

import torch
from torch import Tensor, nn

from .batches import Batch

# The widths of crates/core/src/model/{evidence,candidates}.rs.
TABLE_FEATURES, WORD_FEATURES, PAIR_FEATURES = 24, 8, 16
PAIR_WIDTH, WIDTH, ROUNDS = 24, 48, 3
INPUTS = ("table_features", "word_features", "pair_features", "references")


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Round(nn.Module):
    """One exchange of messages along keys, in both directions."""

    def __init__(self) -> None:
        super().__init__()
        self.belief = nn.Linear(WIDTH, 1)
        self.message = nn.Linear(WIDTH, 16)
        self.update = mlp(WIDTH + 4 * 17 + 8, 2 * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, tables: Tensor, claims: Tensor, links: Tensor, exists: Tensor) -> tuple[Tensor, Tensor]:
        """`claims` is [batch, table, word]; `links` is [batch, 4, table, table]."""
        logits = self.belief(tables)
        belief = logits.sigmoid() * exists
        claimed = belief * claims
        sent = torch.cat([belief * self.message(tables), belief, claimed], -1)
        received = (links @ sent[:, None]).transpose(1, 2)
        messages, nearby = received[..., :17].flatten(2), received[..., 17:].clamp(max=1)
        # A junction's neighbours cover many words; a near-duplicate's words are taken by others.
        elsewhere = (claimed.sum(1, keepdim=True) - claimed).clamp(max=1)
        rivalry = [
            nearby.sum(-1) / 2,
            (claims * (1 - elsewhere)).sum(-1, keepdim=True),
            (claims * elsewhere).sum(-1, keepdim=True),
            belief.sum(1, keepdim=True).log1p().expand_as(belief),
            (belief / (belief.amax(1, keepdim=True) + 1e-3)),
        ]
        squashed = messages / (1 + messages.abs() / 4)
        return self.norm(tables + self.update(torch.cat([tables, squashed, *rivalry], -1))), logits[..., 0]


class Ranker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pair = nn.Linear(PAIR_FEATURES, PAIR_WIDTH)
        self.pair_word = mlp(WORD_FEATURES + 2 * PAIR_FEATURES, 48, PAIR_WIDTH)
        self.pair_table = nn.Linear(TABLE_FEATURES, PAIR_WIDTH)
        self.pair_out = nn.Linear(PAIR_WIDTH, 16)
        self.table = mlp(TABLE_FEATURES + 2 * 16 + 2, 2 * WIDTH, WIDTH)
        self.rounds = nn.ModuleList(Round() for _ in range(ROUNDS))
        self.out = nn.Linear(WIDTH, 1)

    def all_logits(self, tables: Tensor, words: Tensor, pairs: Tensor, references: Tensor) -> list[Tensor]:
        """The logits before each round, and after the last. Padding is all zeros."""
        is_table = (tables.abs().amax(-1, keepdim=True) > 0).to(tables.dtype)
        is_word = (words.amax(-1) > 0).to(tables.dtype)[:, None]
        spread = pairs.square().sum(1).log1p() / 2
        word_context = self.pair_word(torch.cat([words, pairs.amax(1), spread], -1))
        hidden = (self.pair(pairs) + word_context[:, None] + self.pair_table(tables)[:, :, None]).relu()
        hidden = self.pair_out(hidden)
        claims = hidden[..., 0].sigmoid() * is_word
        shares = (3 * hidden[..., 1] - 1e4 * (1 - is_table)).softmax(1) * claims
        hidden = hidden.relu() * is_word[..., None]
        pooled = [
            hidden.amax(2),
            hidden.sum(2) / 4,
            shares.sum(2, keepdim=True),
            shares.amax(2, keepdim=True),
        ]
        state = self.table(torch.cat([tables, *pooled], -1))
        links = torch.stack([references, references.transpose(1, 2)], 1)
        # The second pair of links discounts hubs.
        damping = (1 + links.sum(1).sum(1))[:, None, None] ** -0.5
        links = torch.cat([links, links * damping], 1)
        logits = []
        for exchange in self.rounds:
            state, before = exchange(state, claims, links, is_table)
            logits.append(before)
        return [*logits, self.out(state)[..., 0]]

    def forward(
        self, table_features: Tensor, word_features: Tensor, pair_features: Tensor, references: Tensor
    ) -> Tensor:
        return self.all_logits(table_features, word_features, pair_features, references)[-1]

    def step(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and the logits by kind of node."""
        *early, final = self.all_logits(*(batch[name] for name in INPUTS))
        labels = batch["table_labels"]
        loss = cross_entropy(final, labels) + 0.1 * sum(cross_entropy(logits, labels) for logits in early)
        return loss, {"table": final}


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Summed over an example's nodes, so that the logits stay calibrated. Labels of -1 are padding."""
    losses = nn.functional.binary_cross_entropy_with_logits(
        logits.float(), labels.clamp(min=0), reduction="none"
    )
    return (losses * (labels >= 0)).sum(1).mean()
