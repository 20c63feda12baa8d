"""Rebuilds a float network from a model's folder, so that fine-tuning can start from what ships."""

from pathlib import Path

import onnx
import torch
from safetensors.torch import load_file, save_file

from .network import Network

FILE = "restore.safetensors"


def write_small_tensors(quantized: Network, folder: Path) -> None:
    """The exporter folds and renames everything but the int8 matrices, so the rest is kept here."""
    save_file(
        {n: t.contiguous() for n, t in quantized.state_dict().items() if t.is_floating_point()}, folder / FILE
    )
    (folder / FILE).chmod(0o644)


def restore(network: Network, folder: Path) -> None:
    state = load_file(folder / FILE)
    for part in ("encoder", "scorer"):
        for tensor in onnx.load(folder / f"{part}.onnx").graph.initializer:
            layer = f"{part}.{tensor.name.removesuffix('.weight')}"
            if tensor.name.endswith(".weight") and f"{layer}.smoothing" in state:
                levels = torch.tensor(onnx.numpy_helper.to_array(tensor)).T
                steps, smoothing = state[f"{layer}.weight_steps"], state[f"{layer}.smoothing"]
                state[f"{layer}.weight"] = levels * steps[:, None] * smoothing
    network.load_state_dict({name: state[name] for name in network.state_dict()})
