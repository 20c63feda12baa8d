"""The paper's serialization (its equation 1): every token of question and schema is a node."""

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .batches import Batch


def name_groups(batch: Batch) -> list[Tensor]:
    return [batch[name] for name in sorted(batch) if name.startswith("name_ids")]


def serialize(batch: Batch) -> Batch:
    """Returns `ids`, each token's node's `features` and `codes`, and the three lists of nodes."""
    names = [ids[ids != 0] for group in name_groups(batch) for ids in group]
    first_name = batch["word_nodes"].numel()
    parts: dict[str, list[Tensor]] = {
        key: [] for key in ("ids", "owners", "word_nodes", "table_nodes", "column_nodes")
    }
    for example, question in enumerate(batch["question_ids"]):
        ids = [question[question != 0]]
        owners = [batch["question_pooling"][example].argmax(0)[: len(ids[0])]]
        tables, columns = (
            [n for n in batch[kind][example].tolist() if n >= 0] for kind in ("table_nodes", "column_nodes")
        )
        # The codes of membership are the lowest that a column has with any table.
        table_of = {c: tables[int(batch["codes"][example, c, tables].argmin())] for c in columns}
        starts, length = {}, len(ids[0])
        for node in (n for table in tables for n in [table, *(c for c in columns if table_of[c] == table)]):
            ids.append(names[int(batch["node_sources"][example, node]) - first_name])
            owners.append(torch.full_like(ids[-1], node, dtype=torch.long))
            starts[node], length = length, length + len(ids[-1])
        parts["ids"].append(torch.cat(ids))
        parts["owners"].append(torch.cat(owners))
        parts["word_nodes"].append(torch.arange(len(ids[0])).to(question))
        parts["table_nodes"].append(question.new_tensor([starts[node] for node in tables]))
        parts["column_nodes"].append(question.new_tensor([starts[node] for node in columns] or [-1]))
    joint = {key: pad_sequence(rows, True, -1 if key.endswith("nodes") else 0) for key, rows in parts.items()}
    nodes, examples = (
        joint.pop("owners"),
        torch.arange(len(joint["ids"]), device=joint["ids"].device)[:, None],
    )
    joint["features"] = batch["features"][examples, nodes]
    joint["codes"] = batch["codes"][examples[:, None], nodes[:, :, None], nodes[:, None]]
    return joint
