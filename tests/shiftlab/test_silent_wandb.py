"""wandb against a server of our own on loopback, which accepts connections and then stops answering."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import ROOT

PROJECT = {"id": "1", "name": "shiftlab", "entity": {"id": "1", "name": "team"}}
ANSWER = {
    "viewer": {"id": "1", "entity": "team", "username": "team", "flags": "{}", "teams": {"edges": []}},
    "serverInfo": {"features": []},
    "model": {**PROJECT, "bucket": None},
    "upsertBucket": {
        "bucket": {"id": "1", "name": "run", "displayName": "run", "project": PROJECT},
        "inserted": True,
    },
}
IMPATIENT = (
    "from shiftlab.runs import tracking; tracking.START_SECONDS = 4; tracking.FINISH_SECONDS = 1;"
    "from shiftlab.commands.main import main; main()"
)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests += 1
        if self.server.silent:
            self.server.closing.wait()
            return
        self.server.silent = b"upsertBucket" in body
        content = json.dumps({"data": ANSWER}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("at_once", "message", "offline_runs"), [(True, "could not be used", 2), (False, "fell silent", 1)]
)
def test_a_silent_server_neither_hangs_nor_fails_a_sweep(shiftlab, at_once, message, offline_runs):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.silent, server.requests, server.closing = at_once, 0, threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        account = {"WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}", "WANDB_API_KEY": "0" * 40}
        arguments = shiftlab.arguments("-m", "seed=0,1", "method=logistic", "wandb.mode=online", short=False)
        try:
            options = {"env": os.environ | account, "cwd": ROOT, "capture_output": True, "text": True}
            done = subprocess.run([sys.executable, "-c", IMPATIENT, *arguments], timeout=90, **options)
        finally:
            server.closing.set()
            server.shutdown()
    assert (done.returncode, server.requests > 0) == (0, True), done.stderr
    assert done.stderr.count(message) == 1, done.stderr
    assert all((folder / "result.json").is_file() for folder in shiftlab.folders())
    assert len([*shiftlab.output_dir.glob("*/*/*/*/wandb/offline-run-*")]) == offline_runs
