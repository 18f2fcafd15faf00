"""A file's pieces as plain bytes beside the JSON of an RPC frame."""

import json
import random
import struct

import pytest


def exchange(rpc, method, content, request_id=None, metadata=None, /, **arguments):
    request = {"method": method, "arguments": arguments, "request_id": request_id}
    request["metadata"] = {"token": rpc.token, **(metadata or {})}
    rpc.send_frame(json.dumps(request).encode() + b"\0" + content)
    (length,) = struct.unpack(">I", rpc.reader.read(4))
    text, _, rest = rpc.reader.read(length).partition(b"\0")
    return json.loads(text), rest


@pytest.mark.parametrize("size", [0, 1, 40_000, 3 << 20])
def test_any_bytes_go_up_and_come_down(shared_server, tmp_path, size):
    owner, path, content = shared_server.owner, tmp_path / "a", random.Random(size).randbytes(size)
    stored, echo = exchange(owner, "api_file_put", content, path=str(path))
    assert (stored["data"]["size"], echo, path.read_bytes()) == (size, b"", content)
    read, back = exchange(owner, "api_file_get", b"", path=str(path), limit=4 << 20)
    assert (back, read["data"]["eof"], read["data"]["next_offset"]) == (content, True, size)


def test_the_bytes_are_part_of_what_a_request_id_names(shared_server, tmp_path):
    def put(content):
        path = str(tmp_path / "a")
        return exchange(shared_server.owner, "api_file_put", content, path, path=path)[0]

    first = put(b"\xff1")
    assert put(b"\xff1")["task_id"] == first["task_id"]
    assert "another call" in put(b"\xff2")["error"]["message"]


def test_bytes_that_would_be_lost_are_refused(shared_server, tmp_path):
    owner, path = shared_server.owner, tmp_path / "a"
    path.write_text("kept")
    for method, metadata, arguments in [
        ("api_ping", None, {}),
        ("api_file_get", {"async": True}, {"path": str(path)}),
        ("api_file_put", {"wait_sec": 0}, {"path": str(path)}),
        ("api_file_put", None, {"path": str(path), "content": "YQ=="}),
    ]:
        assert exchange(owner, method, b"x", None, metadata, **arguments)[0]["status"] == "error"
    assert "give content" in owner.refusal("api_file_put", path=str(path)).message
    assert path.read_text() == "kept"
