"""Scores grasp on every evaluation set, beside BM25 and embedding search, and prints Markdown."""

from common.report import parse_options, run_sections
from common.server import running_server

from . import benchmarks, ecommerce, overlap, real, spatial
from .evaluator import Evaluator

SECTIONS = {
    "spider": benchmarks.spider,
    "real": real.tables,
    "plot": real.plot,
    "spatial": spatial.report,
    "ecommerce": ecommerce.report,
    "one-database": benchmarks.one_database,
    "bird": benchmarks.bird,
    "others": benchmarks.others,
    "examples": benchmarks.examples,
    "overlap": overlap.report,
}


def main() -> None:
    options = parse_options("accuracy", __doc__, SECTIONS)
    with running_server(options.data) as server:
        evaluator = Evaluator(server)
        print(f"Model {evaluator.model['name']}, default margin {evaluator.margin:g}.\n")
        run_sections(SECTIONS, options.sections, evaluator)


if __name__ == "__main__":
    main()
