"""How far the shipped networks are from this core's int8 limit."""

import json
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from common.minilm import one_thread
from common.report import percent, print_table

from .measurements import Measurements
from .timing import milliseconds

Inputs = dict[str, np.ndarray]
RUNS = 30
#: Rows, depth and columns of the products that the peak is the best of.
PRODUCTS = [(256, 384, 1536), (512, 768, 768), (1024, 1024, 1024)]
QUESTION_WORDS = 16


def best_seconds(session: onnxruntime.InferenceSession, inputs: Inputs) -> float:
    return min(milliseconds(session.run, None, inputs) for _ in range(RUNS)) / 1000


def product_rate(rows: int, depth: int, columns: int) -> float:
    """Multiplications a second in one u8 by s8 matrix product, with its weights packed beforehand."""
    rng = np.random.default_rng(0)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["a", "b"], ["c"])],
        "product",
        [helper.make_tensor_value_info("a", TensorProto.UINT8, [rows, depth])],
        [helper.make_tensor_value_info("c", TensorProto.INT32, [rows, columns])],
        [numpy_helper.from_array(rng.integers(-63, 64, (depth, columns), np.int8), "b")],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
    session = onnxruntime.InferenceSession(model.SerializeToString(), one_thread())
    return (
        rows * depth * columns / best_seconds(session, {"a": rng.integers(0, 256, (rows, depth), np.uint8)})
    )


def open_network(path: Path, profile: Path | None = None) -> onnxruntime.InferenceSession:
    """With the options of crates/core/src/model/runtime.rs."""
    options = one_thread()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.enable_mem_pattern = False
    options.enable_profiling, options.profile_file_prefix = profile is not None, str(profile)
    return onnxruntime.InferenceSession(path, options)


def int8_work(path: Path, inputs: Inputs) -> tuple[int, float]:
    """The int8 multiplications of one run, and their share of its operators' time."""
    with tempfile.TemporaryDirectory() as folder:
        session = open_network(path, Path(folder) / "profile")
        best_seconds(session, inputs)
        events = json.loads(Path(session.end_profiling()).read_text())
    kernels = [event for event in events if event["name"].endswith("_kernel_time")]
    products = [event for event in kernels if event["args"]["op_name"].startswith("MatMulInteger")]

    def multiplications(arguments: dict) -> int:
        [given], [result] = (arguments[f"{end}_type_shape"][0].values() for end in ("input", "output"))
        return given[-1] * math.prod(result)

    share = sum(event["dur"] for event in products) / sum(event["dur"] for event in kernels)
    return sum(multiplications(event["args"]) for event in products) // RUNS, share


def encoder_inputs(texts: int, tokens: int, nodes: int) -> Inputs:
    ids = np.random.default_rng(0).integers(1000, 20000, (texts, tokens), np.int32)
    return {"ids": ids, "pooling": np.ones((texts, nodes, tokens), np.float32)}


def scorer_inputs(path: Path, tables: int, columns: int) -> Inputs:
    widths = {given.name: given.shape[-1] for given in open_network(path).get_inputs()}
    size, rng = QUESTION_WORDS + tables + columns, np.random.default_rng(0)
    lists = np.split(np.arange(size, dtype=np.int32)[None], [QUESTION_WORDS, QUESTION_WORDS + tables], axis=1)
    return {
        **{name: rng.random((1, size, widths[name]), np.float32) for name in ("nodes", "features")},
        "codes": rng.integers(0, 16, (1, size, size), np.int32),
        **dict(zip(("word_nodes", "table_nodes", "column_nodes"), lists, strict=True)),
    }


def rows(model: Path, peak: float) -> Iterator[list[object]]:
    encoder, scorer = model / "encoder.onnx", model / "scorer.onnx"
    for label, path, inputs in [
        ("Encoder, a question of 20 tokens", encoder, encoder_inputs(1, 20, QUESTION_WORDS)),
        ("Encoder, 64 names of 4 tokens", encoder, encoder_inputs(64, 4, 1)),
        ("Scorer, 4 tables and 24 columns", scorer, scorer_inputs(scorer, 4, 24)),
        ("Scorer, 48 tables and 96 columns", scorer, scorer_inputs(scorer, 48, 96)),
    ]:
        multiplications, share = int8_work(path, inputs)
        seconds = best_seconds(open_network(path), inputs)
        rate = multiplications / seconds
        figures = [f"{multiplications / 1e6:.0f}", f"{1000 * seconds:.2f}", f"{rate / 1e9:.0f}"]
        yield [label, *figures, percent(rate / peak), percent(share)]


def report(measured: Measurements) -> None:
    peak = max(product_rate(*shape) for shape in PRODUCTS)
    print_table(
        "The networks against the core's int8 limit",
        [
            "",
            "Million int8 multiplications",
            "Best ms",
            "Billion a second",
            "Of the peak",
            "Time in int8 products",
        ],
        rows(measured.server.install.model, peak),
        f"The peak, {peak / 1e9:.0f} billion a second, is ONNX Runtime's best on one large int8 matrix "
        "product. Rates divide by the whole run, float operators included.",
    )
