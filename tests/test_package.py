"""The tarball and the .deb hold a whole product, and replacing one under a running server harms nobody."""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import REPOSITORY
from harness.cluster import clean_environment
from harness.sample import NEEDED, QUESTION, SAMPLE, kept_tables


@pytest.fixture(scope="module")
def dist(install, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(["scripts/package.sh", install.stage, folder], cwd=REPOSITORY, check=True)
    return folder


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    subprocess.run(["tar", "-xf", *dist.glob("*.tar.gz"), "--strip-components=1", "-C", folder], check=True)
    return folder


def run_installer(unpacked, install, *arguments, **variables):
    environment = {**os.environ, "PG_CONFIG": install.pg_config, "DESTDIR": str(install.root), **variables}
    return subprocess.run(
        [unpacked / "install.sh", *arguments], env=environment, capture_output=True, text=True
    )


def assert_command_answers(command):
    arguments = [command, "prune", "--json", "--schema", "-", QUESTION]
    output = subprocess.check_output(arguments, input=SAMPLE, cwd="/", env=clean_environment())
    assert {table["name"] for table in json.loads(output)["tables"]} >= NEEDED


def test_deb(dist, install, tmp_path):
    [deb] = dist.glob("*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", deb, "Depends"], text=True)
    assert depends.startswith(f"postgresql-{install.version}, libc6")
    subprocess.run(["dpkg-deb", "--extract", deb, tmp_path], check=True)

    assert (tmp_path / f"usr/lib/postgresql/{install.version}/lib/grasp.so").is_file()
    assert (tmp_path / f"usr/share/postgresql/{install.version}/extension/grasp.control").is_file()
    assert_command_answers(tmp_path / f"usr/lib/postgresql/{install.version}/bin/grasp")

    doc = tmp_path / f"usr/share/doc/postgresql-{install.version}-grasp"
    for name, words in {
        "LICENSE": "Permission to use",
        "licenses/model.md": "CC BY-SA 4.0",
        "licenses/onnxruntime.txt": "Microsoft",
        "licenses/rust-crates.txt": "pgrx",
    }.items():
        assert words in (doc / name).read_text(), name


def test_tarball_installs_and_uninstalls(unpacked, new_install, new_cluster):
    install = new_install()
    assert run_installer(unpacked, install, "--uninstall").returncode == 0
    # The server's own prefix may have the word in it.
    assert set(install.root.rglob("grasp*")) <= set(install.bindir.parents)

    assert run_installer(unpacked, install).returncode == 0
    assert_command_answers(install.root / "usr/local/bin/grasp")
    with new_cluster(install).connect() as db:
        db.execute(b"CREATE EXTENSION grasp;" + SAMPLE)
        assert kept_tables(db) >= NEEDED


def test_installer_refuses_another_version(unpacked, new_install):
    result = run_installer(unpacked, new_install(), PG_MAJOR="14")
    assert result.returncode == 1
    assert "Set PG_CONFIG" in result.stderr


def test_replacing_the_files_under_a_running_server(unpacked, new_install, new_cluster):
    install = new_install()
    cluster = new_cluster(install)
    db = cluster.connect()
    db.execute(b"CREATE EXTENSION grasp;" + SAMPLE)
    expected = kept_tables(db)
    mapped = [install.library, install.runtime, *install.model.iterdir()]
    replaced = threading.Event()

    def ask_on_old_and_new_connections():
        while True:
            was_replaced = replaced.is_set()
            with cluster.connect() as new:
                assert kept_tables(db) == kept_tables(new) == expected
            if was_replaced:
                return

    with db, ThreadPoolExecutor() as pool:
        client = pool.submit(ask_on_old_and_new_connections)
        try:
            for _ in range(3):
                inodes = {path: path.stat().st_ino for path in mapped}
                assert run_installer(unpacked, install).returncode == 0
                assert [path for path in mapped if path.stat().st_ino == inodes[path]] == []
        finally:
            replaced.set()
        client.result()
