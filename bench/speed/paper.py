"""The paper's configuration: BERT-base in fp32 over question and schema in one sequence, untrained."""

import torch
from torch import Tensor
from transformers import BertConfig, BertModel

from common.data import Record, words
from common.minilm import wordpiece
from grasp_training.config import Config
from grasp_training.network import Network
from grasp_training.relations import DEFAULT, NODE_FEATURES

from .timing import Times, milliseconds

#: An unused token stands for the paper's [TAB] and [COL].
MARKER = 1


class Paper:
    def __init__(self, cases: list[tuple[str, Record]]) -> None:
        """Each case is a question and its schema. Tokenizing and building the graph are not timed."""
        torch.set_num_threads(1)
        self.bert = BertModel(BertConfig(), add_pooling_layer=False).eval()
        self._tokenizer = wordpiece()
        self.sequences = [self._sequence(*case) for case in cases]

    @torch.inference_mode()
    def bare_passes(self) -> Times:
        self.bert(self.sequences[0]["ids"])
        return Times(milliseconds(self.bert, sequence["ids"]) for sequence in self.sequences)

    def network_passes(self) -> Times:
        network = Network(self.bert, Config(joint=True, lower_layers=10, graph_width=768)).eval()
        with torch.inference_mode():
            network.score_joint(self.sequences[0])
            return Times(milliseconds(network.score_joint, sequence) for sequence in self.sequences)

    def _sequence(self, question: str, schema: Record) -> dict[str, Tensor]:
        ids = self._tokenizer.encode(question).ids
        nodes: dict[str, list[int]] = {
            "word_nodes": [*range(len(ids))],
            "table_nodes": [],
            "column_nodes": [],
        }
        for table in schema["tables"]:
            for kind, item in [("table", table), *(("column", column) for column in table["columns"])]:
                nodes[f"{kind}_nodes"].append(len(ids))
                ids += [MARKER, *self._tokenizer.encode(words(item["name"]), add_special_tokens=False).ids]
        # The network is dense, so its time depends on the shapes alone.
        return {name: torch.tensor([places]) for name, places in {"ids": ids, **nodes}.items()} | {
            "features": torch.zeros(1, len(ids), NODE_FEATURES),
            "codes": torch.full((1, len(ids), len(ids)), DEFAULT),
        }
