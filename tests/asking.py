"""Calls grasp_prune and takes its answers apart."""

TYPES = {
    "schemas": "text[]",
    "max_tables": "int",
    "margin": "float8",
    "include_tables": "regclass[]",
    "exclude_tables": "regclass[]",
    "engine": "text",
    "max_depth": "int",
}


def prune(connection, question, **options):
    named = "".join(f", {name} => %s::{TYPES[name]}" for name in options)
    return connection.execute(f"SELECT grasp_prune(%s{named})", [question, *options.values()]).fetchone()[0]


def everything(connection, **options):
    """All that the role can see of a small database: the widest margin keeps whatever was scored."""
    return prune(connection, "show all the data", margin=2, max_tables=1000, **options)


def tables(answer):
    return {table["name"]: table for table in answer["tables"]}


def columns(answer, table):
    return {column["name"]: column for column in tables(answer)[table]["columns"]}


def joins(answer, kind="foreign_key"):
    """The joins of one kind, each as `table(columns) -> table(columns)`."""

    def side(join, name):
        return f"{join[name]['table']}({', '.join(join[name]['columns'])})"

    return {
        f"{side(join, 'left')} -> {side(join, 'right')}" for join in answer["joins"] if join["kind"] == kind
    }


def catalog_cache(connection):
    return connection.execute("SELECT grasp_status()").fetchone()[0]["caches"]["catalog"]
