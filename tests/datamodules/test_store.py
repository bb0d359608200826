import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from shiftlab.data.errors import InputError
from shiftlab.datamodules.store import DataFile, Store

CONTENT = b"digits" * 1000
CHECKSUM = "sha256:" + hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(404 if self.path == "/dead" else 200)
        if self.path != "/unsized":
            self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[:100] if self.path == "/cut" else CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data", tmp_path / "cache")


@pytest.mark.parametrize("path", ["/good", "/unsized"])
def test_a_missing_file_is_downloaded_once_with_a_progress_bar(server, store, capsys, path):
    file = DataFile("set/file.bin", server.url + path, CHECKSUM)
    assert store.fetch(file).read_bytes() == store.fetch(file).read_bytes() == CONTENT
    assert server.requests == [path]
    assert "B/s" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("/dead", {}, "404"),
        ("/cut", {}, "could not be downloaded"),
        ("/good", {"checksum": "sha256:" + "0" * 64}, "wrong checksum"),
        ("/page", {"by_hand": True}, "by hand"),
    ],
)
def test_a_failed_download_says_what_where_and_whither_and_leaves_nothing(
    server, store, path, options, cause
):
    with pytest.raises(InputError, match=cause) as raised:
        store.fetch(DataFile("set/file.bin", server.url + path, **options))
    assert f"Get it from {server.url}{path} and save it as {store.data_dir / 'set/file.bin'}" in str(
        raised.value
    )
    assert not [file for file in store.data_dir.rglob("*") if file.is_file()]


def test_a_file_put_in_place_by_hand_is_not_held_to_the_checksum(server, store):
    store.data_dir.mkdir()
    (store.data_dir / "file.bin").write_bytes(b"repacked")
    assert store.fetch(DataFile("file.bin", server.url, CHECKSUM)).read_bytes() == b"repacked"
    assert server.requests == []


def test_derived_arrays_are_built_once_a_key_and_stay_out_of_the_data_folder(store):
    values = iter(range(9))
    found = [store.cached("set", key, lambda: {"x": np.array([next(values)])})["x"][0] for key in "aba"]
    assert found == [0, 1, 0]
    assert not store.data_dir.exists()
