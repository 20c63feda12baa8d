"""all-MiniLM-L6-v2 in ONNX Runtime on one thread: the embedding search that other tools use."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FLOAT, INT8 = "onnx/model.onnx", "onnx/model_quantized.onnx"
#: The model's own default in sentence-transformers.
WINDOW = 256


def one_thread() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return options


def wordpiece() -> Tokenizer:
    """BERT-base's uncased vocabulary, which MiniLM shares."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class MiniLM:
    def __init__(self, weights: str) -> None:
        self.tokenizer = wordpiece()
        self.tokenizer.enable_truncation(WINDOW)
        self.session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, weights), one_thread())

    def embed(self, text: str) -> np.ndarray:
        """One text at a time, which spends nothing on padding."""
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(None, inputs)[0][0].mean(0)
        return mean / np.linalg.norm(mean)
