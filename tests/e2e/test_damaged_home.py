"""The home's databases are lost or damaged while the server is down."""

import shutil
import sqlite3

import pytest


def replace_by_new_database(path):
    path.with_name("state.db-wal").unlink()
    path.unlink()
    with sqlite3.connect(path) as database:
        database.execute("PRAGMA journal_mode = WAL")
    database.close()


LOSSES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "without tables": replace_by_new_database,
    "overwritten": lambda path: [
        f.write_text("text " * 999) for f in path.parent.glob("state.db*")
    ],
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_state_is_refused_until_it_is_restored(server, loss):
    ada = server.user("ada")
    assert server.cli("backup", "saved.tgz").returncode == 0
    server.kill()
    LOSSES[loss](server.home / "state.db")
    for words in (["serve", "--port=0", "--http-port=0"], ["whoami"]):
        done = server.cli(*words, timeout=60)
        assert done.returncode == 1 and "hacoo restore" in done.stderr
    shutil.move(server.home, server.folder / "damaged")
    assert server.cli("restore", "saved.tgz").returncode == 0
    server.start()
    assert ada("api_list_instances") == []


@pytest.mark.parametrize("damage", ["all", "all but the start", "cut short"])
def test_a_damaged_index_is_built_again(server, damage):
    def found():
        return [line["request_id"] for line in server.cli_json("audit", "--user", "ada")]

    server.user("ada").request("api_ping", request_id="first")
    assert found() == ["first"]
    server.kill()
    index = server.home / "index.db"
    with sqlite3.connect(index) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    database.close()
    whole = index.read_bytes()
    kept = b"" if damage == "all" else whole[: 3 * 4096]
    index.write_bytes(kept if damage == "cut short" else kept.ljust(len(whole), b"\xa5"))
    server.start()
    assert found() == ["first"]
