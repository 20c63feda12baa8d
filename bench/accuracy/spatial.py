"""The spatial sets on PostGIS, and whether their geometry columns are kept."""

from statistics import fmean

from common.report import percent, print_table

from .evaluator import Evaluator
from .outcomes import HEADER, Outcome, Outcomes

SPATIAL_TYPES = ("geometry", "geography", "raster")


def geometry_kept(outcome: Outcome) -> list[bool]:
    """For each geometry column that the question needs, whether it was kept."""
    geometries = {
        f"{name}.{column['name'].lower()}"
        for name, table in outcome.tables.items()
        for column in table["columns"]
        if column["type"].removeprefix("public.").startswith(SPATIAL_TYPES)
    }
    needed, missing = outcome.result["needed_columns"], outcome.result["missing_columns"]
    return [column not in missing for column in needed if column in geometries]


def row(label: str, outcomes: Outcomes) -> list[object]:
    spatial = [kept for kept in map(geometry_kept, outcomes) if kept]
    geometry = [len(spatial), percent(fmean(map(all, spatial))), percent(fmean(sum(spatial, [])))]
    return [label, *outcomes.cells(), *geometry, outcomes.column_cells()[1]]


def report(evaluator: Evaluator) -> None:
    sets = {
        "SpatialSQL dev": evaluator.through_sql("spatialsql"),
        "FloodSQL": evaluator.through_sql("floodsql"),
        "nyc": evaluator.through_sql("real", split="questions", only="nyc"),
    }
    print_table(
        "PostGIS through SQL, default settings",
        [
            "Set",
            *HEADER,
            "Need geometry",
            "Of those, every geometry column",
            "Geometry recall",
            "Columns kept",
        ],
        (row(label, run.outcomes) for label, run in sets.items()),
        "The FloodSQL set has no rows, so its tables hold the sample values.",
    )
