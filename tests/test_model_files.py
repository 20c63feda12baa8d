"""A missing, damaged or replaced model, runtime or library gives an error and never a crash."""

import json
import shutil

import psycopg
import pytest

from asking import columns, everything, prune, tables
from harness import Install

TABLE = "CREATE TABLE refund (id int PRIMARY KEY, amount numeric)"
DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}


def refused(connection, setting):
    with pytest.raises(psycopg.Error) as caught:
        prune(connection, "total refunds")
    assert caught.value.sqlstate in ("58P01", "F0000"), caught.value
    assert setting in caught.value.diag.message_detail
    assert caught.value.diag.message_hint
    assert connection.execute("SELECT grasp_status()").fetchone()[0]["error"]["message"]
    assert "refund" in tables(prune(connection, "total refunds", engine="rules"))


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_damaged_model_file_is_refused(db, cluster, install, damage):
    db.execute(TABLE)
    expected = prune(db, "total refunds")
    # The folder also holds files for training, which the server never opens.
    files = ["model.json", *json.loads((install.model / "model.json").read_text())["crc32"]]
    assert len(files) == 9
    for name in files:
        folder = shutil.copytree(install.model, cluster.folder / f"{damage}-{name}")
        DAMAGE[damage](folder / name)
        db.execute("SELECT set_config('grasp.model_path', %s, false)", [str(folder)])
        refused(db, "grasp.model_path")
        shutil.rmtree(folder)
    db.execute("RESET grasp.model_path")
    assert prune(db, "total refunds") == expected


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_runtime_is_refused_before_and_after_a_good_one(db, cluster, install, damage):
    db.execute(TABLE)
    library = shutil.copy(install.runtime, cluster.folder / f"{damage}.so")
    DAMAGE[damage](library)
    for _ in range(2):
        db.execute("SELECT set_config('grasp.onnxruntime_path', %s, false)", [str(library)])
        refused(db, "grasp.onnxruntime_path")
        db.execute("RESET grasp.onnxruntime_path")
        assert "refund" in tables(prune(db, "total refunds"))


def test_a_library_that_is_not_the_runtime_is_refused(db, install):
    db.execute(TABLE)
    db.execute(
        "SELECT set_config('grasp.onnxruntime_path', %s, false)", [str(install.pkglibdir / "plpgsql.so")]
    )
    refused(db, "grasp.onnxruntime_path")


def test_cuda_needs_the_gpu_runtime_and_auto_does_not(db):
    db.execute(f"{TABLE}; SET grasp.device = cuda")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="CUDA"):
        prune(db, "total refunds")
    db.execute("SET grasp.device = auto")
    assert "refund" in tables(prune(db, "total refunds"))


def test_the_rules_engine_loads_no_runtime(db):
    db.execute(TABLE)
    is_mapped = "SELECT pg_read_file('/proc/self/maps') LIKE '%libonnxruntime%'"
    prune(db, "total refunds", engine="rules")
    assert db.execute(is_mapped).fetchone() == (False,)
    prune(db, "total refunds")
    assert db.execute(is_mapped).fetchone() == (True,)


@pytest.fixture
def own_install():
    install = Install()
    yield install
    install.remove()


def test_removing_the_files_harms_neither_open_connections_nor_ddl(own_install, new_cluster):
    cluster = new_cluster(own_install, **{"grasp.notify": "on"})
    with cluster.connect() as old:
        old.execute(f"CREATE EXTENSION grasp; {TABLE}")
        prune(old, "total refunds")
        own_install.library.unlink()
        own_install.runtime.unlink()
        shutil.rmtree(own_install.model)
        with cluster.connect() as new:
            new.execute("""
                CREATE TEMP TABLE scratch (); CREATE TABLE other (); COMMENT ON TABLE other IS 'x';
                ALTER TABLE other RENAME TO another; DROP TABLE another; ALTER TABLE refund ADD reason text
            """)
        assert "reason" in columns(everything(old), "refund")
