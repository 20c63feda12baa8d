"""Sets in the format that docs/training.md describes."""

import gzip
import json
import lzma
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Record = dict[str, Any]
UNPACK: dict[str, Callable[[bytes], bytes]] = {".xz": lzma.decompress, ".gz": gzip.decompress}


def stored(path: Path) -> Path | None:
    """`path`, or the compressed file that stands in for it."""
    return next(filter(Path.exists, (Path(f"{path}{ending}") for ending in ("", *UNPACK))), None)


def read_bytes(path: Path) -> bytes:
    file = stored(path) or path
    return UNPACK.get(file.suffix, bytes)(file.read_bytes())


def records(folder: Path, name: str) -> list[Record]:
    """The lines of `<name>.jsonl` in the folder and its subfolders, as `grasp eval` reads them."""
    paths = sorted([*folder.glob(f"{name}.jsonl*"), *folder.glob(f"*/{name}.jsonl*")])
    lines = (line for path in paths for line in read_bytes(path.with_name(f"{name}.jsonl")).splitlines())
    return [json.loads(line) for line in lines if line.strip()]


def schemas(folder: Path) -> dict[str, Record]:
    return {schema["db"]: schema for schema in records(folder, "schemas")}


def words(identifier: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", identifier)
    return re.sub(r"[\W_]+", " ", spaced).lower().strip()


def document(table: Record) -> str:
    """What a search indexes. Names come first, so that an encoder's window cuts comments before them."""
    name = words(table["name"].removeprefix("public."))
    columns = ", ".join(words(column["name"]) for column in table["columns"])
    comments = [column.get("comment") for column in table["columns"]]
    return ". ".join(filter(None, [name, table.get("comment"), f"Columns: {columns}", *comments]))
