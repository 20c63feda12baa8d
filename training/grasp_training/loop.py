"""One seeded, resumable training loop, for the ranker and for the network."""

import json
import math
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel
from tqdm import tqdm

from .batches import Batch, Features
from .config import Config

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WARM_UP = 0.05
CHECKPOINTS = 5
SECONDS_BETWEEN_CHECKPOINTS = 300
AVERAGE_EVERY = 8


@dataclass(frozen=True)
class Job:
    stage: str
    model: nn.Module
    parameter_groups: list[dict[str, Any]]
    steps: int
    minutes: float
    checkpoint: Path


def lean_to_recent(averages: list[torch.Tensor], weights: list[torch.Tensor], count: torch.Tensor) -> None:
    """A running average of about the last tenth of the steps so far."""
    torch._foreach_lerp_(averages, weights, 10 / (int(count) + 10))


def step(job: Job, model: nn.Module, batch: Batch) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
    with torch.autocast(DEVICE, torch.bfloat16, enabled=job.stage == "network"):
        return model.step({name: tensor.to(DEVICE, non_blocking=True) for name, tensor in batch.items()})


@torch.no_grad()
def validate(job: Job, model: nn.Module, batches: list[Batch], set_names: list[str]) -> str:
    """For each set: F1 at the threshold, and how often the best k tables hold all that are needed."""
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for batch in batches:
        for column, (kind, logits) in enumerate(step(job, model.eval(), batch)[1].items(), 1):
            labels = batch[f"{kind}_labels"]
            logits, needed = (
                logits.float().cpu().masked_fill(labels < 0, -math.inf),
                batch["facts"][:, column],
            )
            counts = {
                f"{kind} hits": ((logits >= 0) & (labels == 1)).sum(1),
                f"{kind} all": (logits >= 0).sum(1) + needed,
            }
            if kind == "table":
                found = (labels == 1).gather(1, logits.argsort(1, descending=True))
                counts |= {f"in {k}": found[:, :k].sum(1) == needed for k in (4, 8, 16, 48, 1000)}
                counts["questions"] = torch.ones_like(needed)
            for number in batch["facts"][:, 0].unique():
                for name, count in counts.items():
                    totals[set_names[number]][name] += float(count[batch["facts"][:, 0] == number].sum())
    lines = []
    for name, total in sorted(totals.items()):
        f1 = [
            f"{k} F1 {2 * total[f'{k} hits'] / total[f'{k} all']:.4f}"
            for k in ("table", "column")
            if f"{k} all" in total
        ]
        complete = [
            f"{k}: {count / total['questions']:.3f}" for k, count in total.items() if k.startswith("in ")
        ]
        lines.append(f"  {name:12} {', '.join(f1 + complete)}")
    return "\n".join(lines)


def train(job: Job, features: Features, config: Config) -> None:
    """Leaves the running average of the weights in `job.model`."""
    model = job.model.to(DEVICE)
    optimizer = torch.optim.AdamW(job.parameter_groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    rates = [group["lr"] for group in optimizer.param_groups]
    average = AveragedModel(model, multi_avg_fn=lean_to_recent)
    parts = {"model": model, "optimizer": optimizer, "average": average}
    done, progress = 0, 0.0
    if job.checkpoint.exists():
        saved = torch.load(job.checkpoint, DEVICE)
        done, progress = saved["steps"], saved["progress"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    if progress < 1:
        set_names = [entry["name"] for entry in json.loads(features.mix.read_text())["sets"]]
        torch.manual_seed(config.seed + done)
        first_seed = (config.seed * 1_000_000 + done) * 100
        stream = features.training(
            job.stage, config.batch_size, range(first_seed, first_seed + config.workers)
        )
        held_out = features.held_out(job.stage, config.batch_size)
        started, saved_at, loss_sum = time.monotonic() - 60 * job.minutes * progress, time.monotonic(), 0.0
        with closing(stream), tqdm(desc=job.stage, total=job.steps, initial=done, mininterval=30) as bar:
            while progress < 1:
                for group, rate in zip(optimizer.param_groups, rates, strict=True):
                    group["lr"] = rate * min((progress + 1e-4) / WARM_UP, 1.02 - progress)
                loss = step(job, model.train(), next(stream))[0]
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                done, before, loss_sum = done + 1, progress, 0.99 * loss_sum + 0.01 * loss.detach()
                elapsed = (time.monotonic() - started) / (60 * job.minutes) if job.minutes else 0
                progress = max(done / job.steps, elapsed)
                bar.update()
                if done % AVERAGE_EVERY == 0 or progress >= 1:
                    average.update_parameters(model)
                is_milestone = int(progress * CHECKPOINTS) > int(before * CHECKPOINTS)
                if is_milestone and done > CHECKPOINTS:
                    figures = validate(job, average.module, held_out, set_names)
                    bar.write(f"step {done}, loss {loss_sum:.3f}\n{figures}")
                if is_milestone or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                    state = {name: part.state_dict() for name, part in parts.items()}
                    torch.save(
                        state | {"steps": done, "progress": progress}, job.checkpoint.with_suffix(".new")
                    )
                    job.checkpoint.with_suffix(".new").replace(job.checkpoint)
                    saved_at = time.monotonic()
    model.load_state_dict(average.module.state_dict())
    model.cpu().eval()
