"""Spatial columns and joins on real PostGIS. Every condition that is offered is run."""

import itertools

import pytest

from asking import columns, prune

ENGINES = pytest.mark.parametrize("engine", ["model", "rules"])
TOWN = """
    CREATE EXTENSION postgis;
    CREATE TABLE shop (id int PRIMARY KEY, name text, geom geometry(Point, 4326));
    CREATE TABLE school (id int PRIMARY KEY, name text, geom geometry(Point, 4326));
    CREATE TABLE district (id int PRIMARY KEY, name text, outline geometry(Polygon, 3857));
    CREATE TABLE invoice (id int PRIMARY KEY, total numeric);
    INSERT INTO shop VALUES (1, 'a', 'POINT(9 50.01)'), (2, 'b', 'POINT(9 50.03)');
    INSERT INTO school VALUES (1, 'c', 'POINT(9 50)');
    INSERT INTO district VALUES (1, 'd', ST_Transform(ST_MakeEnvelope(8.9, 50.02, 9.1, 50.1, 4326), 3857));
"""
# Each way to store a shape: its type, and how to make it from `g`, a square in SRID 4326.
STORAGE = {
    "globe": ("geometry(Polygon, 4326)", "g"),
    "mercator": ("geometry(Polygon, 3857)", "ST_Transform(g, 3857)"),
    "zone": ("geometry(MultiPolygonZ, 32632)", "ST_Force3D(ST_Multi(ST_Transform(g, 32632)))"),
    "arc": ("geometry(CurvePolygon, 4326)", "ST_ForceCurve(g)"),
    "sphere": ("geography(Polygon)", "g"),
    "datum": ("geography(Polygon, 4258)", "ST_SetSRID(g, 4258)"),
    "loose": ("geometry", "g"),
    "stray": ("geometry", "ST_Transform(g, 3857)"),
    "plot": ("public.parcel", "ST_Transform(g, 3857)"),
    "Odd Area": ("public.region", "g::geography"),
    "tile": ("raster", "ST_AsRaster(g, 2, 2)"),
    "mosaic": ("raster", "ST_AsRaster(ST_Transform(g, 3857), 2, 2)"),
}


def spatial_joins(answer):
    return [join for join in answer["joins"] if join["kind"] == "spatial"]


def pairs(connection, join):
    """The ids of the rows that the join matches."""
    left, right = join["left"], join["right"]
    sides = [f'"{side["schema"]}"."{side["table"]}" "{side["alias"]}"' for side in (left, right)]
    query = f'SELECT "{left["alias"]}".id, "{right["alias"]}".id FROM {" JOIN ".join(sides)} ON '
    return set(connection.execute(query + join["condition"]))


def between(answer, *names):
    [join] = [it for it in spatial_joins(answer) if {it["left"]["table"], it["right"]["table"]} == set(names)]
    return join


@ENGINES
def test_near_inside_and_area_keep_the_shapes_and_join_them(db, engine):
    db.execute(TOWN)
    answer = prune(db, "shops within 2 km of a school", engine=engine)
    assert [columns(answer, name)["geom"]["type"] for name in ["shop", "school"]] == [
        "geometry(Point,4326)"
    ] * 2
    assert pairs(db, between(answer, "shop", "school")) == {(1, 1)}

    answer = prune(db, "which shops are inside each district", engine=engine)
    assert columns(answer, "district")["outline"]["type"] == "geometry(Polygon,3857)"
    assert [sorted(pair) for pair in pairs(db, between(answer, "shop", "district"))] == [[1, 2]]

    assert "outline" in columns(prune(db, "the area of each district", engine=engine), "district")

    answer = prune(
        db, "shops within 3 km of another shop", engine=engine, exclude_tables=["school", "district"]
    )
    assert pairs(db, between(answer, "shop")) >= {(1, 2), (2, 1)}


@pytest.mark.parametrize("schema", ["public", '"Geo Tools"'])
def test_every_pair_of_types_joins_the_right_rows(db, schema):
    db.execute(f"""
        CREATE SCHEMA IF NOT EXISTS {schema};
        CREATE EXTENSION postgis SCHEMA {schema}; CREATE EXTENSION postgis_raster SCHEMA {schema};
        SET search_path = public, {schema};
        CREATE DOMAIN parcel AS geometry(Polygon, 3857); CREATE DOMAIN region AS geography;
    """)
    # Squares 1 and 2 are about 1 km apart, and square 3 is far from both.
    squares = """(SELECT id, ST_MakeEnvelope(9, y, 9.001, y + 0.001, 4326)
                  FROM (VALUES (1, 50), (2, 50.01), (3, 51)) corner (id, y)) square (id, g)"""
    for name, (type_name, shape) in STORAGE.items():
        db.execute(f'CREATE TABLE "{name}" (id int, "Shape" {type_name})')
        db.execute(f'INSERT INTO "{name}" SELECT id, {shape} FROM {squares} UNION ALL SELECT 4, NULL')
    db.execute("RESET search_path; SET jit = off")
    same = {(1, 1), (2, 2), (3, 3)}
    for a, b in itertools.combinations(STORAGE, 2):
        for relation, expected in [("crossing a", same), ("within 2 km of a", same | {(1, 2), (2, 1)})]:
            join = between(prune(db, f"{a} {relation} {b}", engine="rules"), a, b)
            assert pairs(db, join) == expected, join["condition"]
    for name in STORAGE:
        text = db.execute("SELECT grasp_context(%s, engine => 'rules')", [name]).fetchone()[0]
        assert ("POLYGON" in text) == (STORAGE[name][0] != "raster"), text


def test_shapes_with_no_srid_and_shapes_far_from_a_projections_home(db):
    db.execute("CREATE EXTENSION postgis")
    for well, farm, srid in [
        ("geometry", "geometry", 4326),
        ("geometry", "geometry(Polygon, 4326)", 4326),
        ("geometry", "geography", 4326),
        ("geography(Point)", "geometry(Polygon, 32632)", 32632),
    ]:
        with db.transaction(force_rollback=True):
            db.execute(f"""
                CREATE TABLE well (id int, geom {well}); CREATE TABLE farm (id int, geom {farm});
                INSERT INTO well VALUES (1, 'POINT(9.5 50.5)'), (2, 'POINT(99 0)');
                INSERT INTO farm VALUES (1, ST_Transform(ST_MakeEnvelope(9, 50, 10, 51, 4326), {srid}));
            """)
            for question in ["wells inside a farm", "wells near a farm"]:
                assert pairs(db, between(prune(db, question, engine="rules"), "well", "farm")) == {(1, 1)}
