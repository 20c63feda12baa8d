"""Trains the ranker and the network, and writes an int8 model. Run it again to resume."""

import argparse
import shutil
from contextlib import closing
from itertools import islice
from pathlib import Path

import torch
from transformers import AutoTokenizer, BertModel

from .batches import Batch, Features
from .config import Config
from .export import export_network, export_ranker, write_manifest
from .loop import Job, train
from .network import Network
from .ranker import Ranker
from .replay import write_replay
from .restore import restore

ROOT = Path(__file__).parents[2]
CALIBRATION_BATCHES = 48


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m grasp_training", description=__doc__)
    parser.add_argument(
        "settings", nargs="*", help="TOML files or key=value pairs that change config.py's defaults"
    )
    parser.add_argument("--data", type=Path, action="append", default=[], help="a folder of data sets")
    parser.add_argument("--mix", type=Path, default=ROOT / "training/data/mix.json")
    parser.add_argument(
        "--work", type=Path, default=ROOT / "build/training", help="the folder for checkpoints"
    )
    parser.add_argument("--out", type=Path, default=ROOT / "model", help="the folder for the model")
    parser.add_argument("--grasp", type=Path, default=ROOT / "target/release/grasp", help="the grasp command")
    parser.add_argument("--no-export", action="store_true", help="stop when the network is trained")
    return parser.parse_args()


def samples(features: Features, stage: str, count: int) -> list[Batch]:
    with closing(features.training(stage, 4, range(1))) as stream:
        return list(islice(stream, count))


def make_ranker(features: Features, config: Config, work: Path) -> None:
    ranker = Ranker()
    groups = [{"params": ranker.parameters(), "lr": 6e-3}]
    train(Job("ranker", ranker, groups, config.ranker_steps, 0, work / "ranker.pt"), features, config)
    export_ranker(ranker, samples(features, "ranker", 1)[0], features.model)


def make_network(features: Features, config: Config, work: Path) -> Network:
    torch.manual_seed(config.seed)
    network = Network(BertModel.from_pretrained(config.encoder), config)
    if config.start_from:
        restore(network, ROOT / config.start_from)
    groups = network.parameter_groups()
    train(
        Job("network", network, groups, config.steps, config.minutes, work / "network.pt"), features, config
    )
    return network


def main() -> None:
    arguments = parse_arguments()
    config = Config().updated(arguments.settings)
    # The model is built apart, so that `--out` is never half old and half new while training runs.
    draft = arguments.work / "model"
    features = Features(arguments.grasp, arguments.mix, [*arguments.data, ROOT / "training/data"], draft)
    draft.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "model/words.i8", draft)
    for path in (ROOT / config.start_from).glob("ranker.*") if config.start_from else []:
        shutil.copy(path, draft)
    AutoTokenizer.from_pretrained(config.encoder).backend_tokenizer.save(
        str(draft / "tokenizer.json"), pretty=False
    )
    write_manifest(draft, config)
    if not (draft / "ranker.onnx").exists():
        torch.manual_seed(config.seed)
        make_ranker(features, config, arguments.work)
        write_manifest(draft, config)
    network = make_network(features, config, arguments.work)
    if arguments.no_export or config.joint:
        return
    export_network(network, samples(features, "network", CALIBRATION_BATCHES), draft)
    write_manifest(draft, config)
    write_replay(network, features, draft / "replay.json")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for path in draft.iterdir():
        # A running server has the old files mapped, so they are replaced by renaming.
        Path(shutil.copy(path, arguments.out / "new")).replace(arguments.out / path.name)


if __name__ == "__main__":
    main()
