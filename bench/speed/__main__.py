"""Times grasp on one core, beside what it is held against, and prints Markdown."""

import os
import re
from pathlib import Path

from common.report import parse_options, run_sections
from common.server import running_server

from . import calls, clients, int8, processors, targets
from .measurements import Measurements

SECTIONS = {
    "spider": calls.spider,
    "gitlab": calls.gitlab,
    "memory": calls.memory,
    "functions": calls.functions,
    "scale": calls.scale,
    "targets": targets.report,
    "command": clients.command,
    "mcp": clients.mcp,
    "int8": int8.report,
    "avx2": processors.report,
}


def main() -> None:
    options = parse_options("speed", __doc__, SECTIONS)
    # The server and every other child inherit this.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    load = os.getloadavg()[0]
    with running_server(options.data) as server:
        setting = [*processor, "one core for client and server", f"PostgreSQL {server.install.version}"]
        print(f"{', '.join(setting)}; load average {load:.1f} at the start.\n")
        run_sections(SECTIONS, options.sections, Measurements(server))


if __name__ == "__main__":
    main()
