"""The `grasp` command and its MCP server, on gitlab."""

import asyncio
import time
from pathlib import Path

from mcp import ClientSession, StdioServerParameters, stdio_client

from common.data import read_bytes

from .calls import print_times
from .measurements import OPENER, Measurements
from .timing import Times, milliseconds

RUNS = 3


def gitlab_dump(measured: Measurements) -> Path:
    return measured.cluster.write_file(
        "gitlab.sql", read_bytes(measured.server.data / "real/gitlab/schema.sql")
    )


def command(measured: Measurements) -> None:
    dump = gitlab_dump(measured)
    options = {
        "From the dump": [f"--schema={dump}"],
        "From the dump, rules engine": [f"--schema={dump}", "--engine=rules"],
        "From the server": [f"--dbname={measured.cluster.dsn(measured.gitlab)}"],
    }
    questions, grasp = measured.questions[:RUNS], measured.server.grasp
    print_times(
        f"`grasp prune` from start to exit, gitlab ({dump.stat().st_size / 1e6:.1f} MB as a dump)",
        {
            label: Times(milliseconds(grasp, "prune", *arguments, question) for question in questions)
            for label, arguments in options.items()
        },
    )


async def converse(program: Path, source: str, questions: list[str]) -> Times:
    """The first time runs from the server's start."""
    times, start = Times(), time.perf_counter()
    server = StdioServerParameters(command=str(program), args=["mcp", source])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        for question in questions:
            result = await session.call_tool("find_schema", {"question": question})
            if result.is_error:
                raise RuntimeError(result.content)
            times.append(1000 * (time.perf_counter() - start))
            start = time.perf_counter()
    return times


def mcp(measured: Measurements) -> None:
    sources = {
        "the dump": f"--schema={gitlab_dump(measured)}",
        "the server": f"--dbname={measured.cluster.dsn(measured.gitlab)}",
    }
    times = {}
    for label, source in sources.items():
        first, *rest = asyncio.run(
            converse(measured.server.install.command, source, [OPENER, *measured.questions])
        )
        times[f"From {label}: start and first answer"] = Times([first])
        times[f"From {label}: questions not asked before"] = Times(rest)
    print_times("MCP's `find_schema` on gitlab, through the official Python client", times)
