"""Prints the licence of every Rust crate that goes into the library or the command."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

LICENSE_FILE = re.compile(
    r"(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|py|c|h)$)", re.IGNORECASE
)
README_SECTION = re.compile(r"^#+ Licen[cs]e\s*$(.*?)(?=^#|\Z)", re.MULTILINE | re.DOTALL)


def linked_crates() -> list[dict[str, Any]]:
    command = ["cargo", "metadata", "--format-version=1", "--filter-platform=host-tuple"]
    metadata = json.loads(subprocess.check_output(command))
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    ours = set(metadata["workspace_members"])
    reached, pending = set(ours), list(ours)
    while pending:
        for dependency in nodes[pending.pop()]["deps"]:
            is_linked = any(kind["kind"] is None for kind in dependency["dep_kinds"])
            if is_linked and dependency["pkg"] not in reached:
                reached.add(dependency["pkg"])
                pending.append(dependency["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in reached - ours]


def notices(crate: dict[str, Any]) -> list[str]:
    # Some crates bundle C code, whose licences lie deeper.
    paths = sorted(path for path in Path(crate["manifest_path"]).parent.rglob("*") if path.is_file())
    if files := [path.read_text(errors="replace") for path in paths if LICENSE_FILE.match(path.name)]:
        return files
    readmes = [path.read_text(errors="replace") for path in paths if path.name == "README.md"]
    authors = ", ".join(crate["authors"]) or f"the authors of {crate['name']}"
    summary = (
        f"Copyright {authors}. Licensed under {crate['license']}, whose text stands elsewhere in this file."
    )
    return [summary, *(section for readme in readmes for section in README_SECTION.findall(readme))]


def main() -> None:
    print("The Rust standard library: MIT OR Apache-2.0, https://github.com/rust-lang/rust")
    crates_by_text: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates():
        name = f"{crate['name']} {crate['version']}"
        print(f"{name}: {crate['license'] or 'see below'}, {crate['repository'] or 'https://crates.io'}")
        for text in notices(crate):
            crates_by_text[text.strip()].append(name)
    for text, names in crates_by_text.items():
        print(f"\n{'=' * 80}\n{', '.join(dict.fromkeys(names))}\n{'=' * 80}\n\n{text}")


if __name__ == "__main__":
    main()
