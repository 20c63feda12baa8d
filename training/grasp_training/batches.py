"""Batches from `grasp features`, which owns linking, augmentation and graph building."""

import subprocess
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import safetensors.torch
from torch import Tensor

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Features:
    command: Path
    mix: Path
    data: list[Path]
    model: Path

    def _start(self, stage: str, batch_size: int, *options: str) -> "subprocess.Popen[bytes]":
        arguments = [f"--mix={self.mix}", f"--model={self.model}", f"--batch-size={batch_size}", *options]
        arguments += [f"--data={folder}" for folder in self.data]
        return subprocess.Popen([self.command, "features", stage, *arguments], stdout=subprocess.PIPE)

    def held_out(self, stage: str, batch_size: int) -> list[Batch]:
        with self._start(stage, batch_size, "--held-out") as process:
            batches = list(iter(lambda: _read(process.stdout), None))
        if process.returncode:
            raise RuntimeError("grasp features failed")
        return batches

    def training(self, stage: str, batch_size: int, seeds: range) -> Generator[Batch, None, None]:
        """Takes turns among one process for each seed, reading ahead so that none waits on its pipe."""
        processes = [self._start(stage, batch_size, f"--seed={seed}") for seed in seeds]
        readers = [ThreadPoolExecutor(1) for _ in seeds]
        ahead = [
            r.submit(_read, p.stdout) for _ in range(20) for r, p in zip(readers, processes, strict=True)
        ]
        try:
            while True:
                for reader, process in zip(readers, processes, strict=True):
                    ahead.append(reader.submit(_read, process.stdout))
                    if (batch := ahead.pop(0).result()) is None:
                        raise RuntimeError("grasp features failed")
                    yield batch
        finally:
            for process in processes:
                process.kill()


def _read(stream: IO[bytes] | None) -> Batch | None:
    assert stream is not None
    length = int.from_bytes(stream.read(8), "little")
    return safetensors.torch.load(stream.read(length)) if length else None
