"""int8 linear layers with fixed scales, so that a row's result never depends on its batch."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

# Without VNNI, a processor adds two u8 x s8 products in 16 bits. 7-bit weights cannot overflow that.
WEIGHT_LIMIT = 63
# Smaller layers gain nothing from int8.
FEWEST_WEIGHTS = 30_000


class Int8Linear(nn.Module):
    """Exists only to be exported."""

    def __init__(self, linear: nn.Linear, low: Tensor, high: Tensor) -> None:
        """`low` and `high` are the range of each input channel."""
        super().__init__()
        weight = linear.weight.detach()
        # Moves part of each channel's range into the weights, so that outliers do not set the step.
        spread = torch.maximum(-low, high).clamp(min=1e-2)
        smoothing = (spread / weight.abs().amax(0).clamp(min=1e-4)).sqrt()
        least, most = (low / smoothing).min().clamp(max=0), (high / smoothing).max().clamp(min=1e-6)
        step, weight = (most - least) / 255, weight * smoothing
        weight_steps = weight.abs().amax(1).clamp(min=1e-8) / WEIGHT_LIMIT
        self.register_buffer("smoothing", 1 / smoothing)
        self.register_buffer("step", step)
        self.register_buffer("zero", (-least / step).round().to(torch.uint8))
        self.register_buffer("weight", (weight / weight_steps[:, None]).round().to(torch.int8).T.contiguous())
        self.register_buffer("weight_steps", weight_steps)
        self.register_buffer("bias", linear.bias.detach())

    def forward(self, states: Tensor) -> Tensor:
        operator = torch.onnx.ops.symbolic
        inputs = (states * self.smoothing, self.step, self.zero)
        levels = operator("::QuantizeLinear", inputs, dtype=torch.uint8, shape=states.shape, version=20)
        return operator(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, self.step, self.weight_steps, self.zero, None, self.bias),
            dtype=torch.float32,
            shape=(*states.shape[:-1], len(self.bias)),
            version=1,
        )


def quantize(model: nn.Module, calibrate: Callable[[], object]) -> None:
    """Replaces the large linear layers, with the ranges that they see while `calibrate` runs."""
    ranges: dict[nn.Module, list[tuple[Tensor, Tensor]]] = {}

    def observe(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        ranges.setdefault(layer, []).append(inputs[0].flatten(0, -2).aminmax(dim=0))

    large = {
        n: m
        for n, m in model.named_modules()
        if isinstance(m, nn.Linear) and m.weight.numel() >= FEWEST_WEIGHTS
    }
    for layer in large.values():
        layer.register_forward_pre_hook(observe)
    with torch.no_grad():
        calibrate()
    for name, layer in large.items():
        lows, highs = (torch.stack(ends) for ends in zip(*ranges[layer], strict=True))
        # The rarest extremes are clipped, since they would coarsen the step for every other value.
        model.set_submodule(name, Int8Linear(layer, lows.quantile(0.15, 0), highs.quantile(0.85, 0)))
