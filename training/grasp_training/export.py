"""Writes a model's folder: ONNX graphs with their weights beside them, and the manifest."""

import copy
import json
import zlib
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from . import ranker
from .batches import Batch
from .config import Config
from .network import GRAPH_INPUTS, Network
from .quantize import quantize
from .restore import write_small_tensors

FORMAT = 1  # crates/core/src/model/files.rs
FILES = ("words.i8", "tokenizer.json", "*.onnx", "*.weights")
FREE = torch.export.Dim.DYNAMIC


def write_manifest(folder: Path, config: Config) -> None:
    paths = sorted(path for pattern in FILES for path in folder.glob(pattern) if ".float." not in path.name)
    checksums = {path.name: zlib.crc32(path.read_bytes()) for path in paths}
    manifest = {"format": FORMAT, "name": config.name, "margin": config.margin, "crc32": checksums}
    (folder / "model.json").write_text(json.dumps(manifest, indent=2) + "\n")


def to_onnx(
    module: nn.Module, inputs: Batch, free_axes: list[tuple[int, ...]], outputs: list[str], path: Path
) -> None:
    program = torch.onnx.export(
        module.eval(),
        tuple(tensor.contiguous() for tensor in inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=[dict.fromkeys(axes, FREE) for axes in free_axes],
        opset_version=20,
        dynamo=True,
        verbose=False,
    )
    model = program.model_proto
    # The exporter's notes hold stack traces, with the paths of this machine.
    graph = model.graph
    for part in [
        model,
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    weights = path.with_suffix(".weights")
    weights.unlink(missing_ok=True)
    onnx.save_model(model, path, save_as_external_data=True, location=weights.name, size_threshold=1024)
    weights.chmod(0o644)


def export_ranker(model: ranker.Ranker, sample: Batch, folder: Path) -> None:
    inputs = {name: sample[name][:1] for name in ranker.INPUTS}
    to_onnx(model, inputs, [(1,), (1,), (1, 2), (1, 2)], ["logits"], folder / "ranker.onnx")


def scorer_inputs(network: Network, sample: Batch) -> dict[str, Tensor]:
    with torch.no_grad():
        inputs = {"nodes": network.nodes(sample)} | {name: sample[name] for name in GRAPH_INPUTS}
    return {name: tensor[:1].int() if name == "codes" else tensor[:1] for name, tensor in inputs.items()}


def export_network(network: Network, samples: list[Batch], folder: Path) -> None:
    """`samples` set the int8 ranges."""
    inputs = scorer_inputs(network, samples[0])
    network = copy.deepcopy(network).eval()
    quantize(network, lambda: [network(sample) for sample in samples])
    write_small_tensors(network, folder)
    tokens = {"ids": samples[0]["question_ids"], "pooling": samples[0]["question_pooling"]}
    to_onnx(network.encoder, tokens, [(0, 1), (0, 1, 2)], ["vectors"], folder / "encoder.onnx")
    outputs = ["table_scores", "column_scores", "thresholds"]
    to_onnx(network.scorer, inputs, [(1,), (1,), (1, 2), (1,), (1,), (1,)], outputs, folder / "scorer.onnx")
