"""Reading offline runs with wandb's own reader, and a small server of our own on loopback."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import wandb
from packaging.version import Version
from wandb.util import get_core_path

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


def run_python(*arguments, cwd=ROOT):
    """In a process of its own, since wandb reads its account once."""
    options = {"capture_output": True, "text": True, "timeout": 120, "stdin": subprocess.DEVNULL}
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=cwd, **options)
    assert done.returncode == 0, done.stderr
    return done


def leet(action, folder, *options):
    """What `wandb leet` starts, without a second of Python before each call, and with its telemetry off."""
    if Version(wandb.__version__) < Version("0.32"):
        pytest.skip("This wandb's reader prints no JSON")
    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    command = [get_core_path(), "leet", action, "--no-observability", "--run-file", path, *options]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


def summary(folder):
    return json.loads(leet("summary", folder))


def history(folder):
    return json.loads(leet("history", folder, "--keys", "*"))


def written_keys(folder):
    found = summary(folder)
    # A picture is logged as several keys below its own.
    keys = {key.partition(".")[0] for key in found["history_keys"] | found["summary"]}
    return {key for key in keys if not key.startswith("_")} - {"outer_step"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests += 1
        if self.server.silent:
            self.server.closing.wait()
            return
        self.server.silent = self.server.falls_silent and b"upsertBucket" in body
        self._send({"data": self._answer(json.loads(body)) if self.path == "/graphql" and body else {}})

    def do_PUT(self):
        self.server.files[self.path[1:]] = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._send({})

    def _answer(self, request):
        query, given, views = request["query"], request.get("variables") or {}, self.server.views
        if "createRunFiles" in query:
            files = [{"name": name, "uploadUrl": f"{self.server.url}/{name}"} for name in given["files"]]
            return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files}}
        if "allViews" in query:
            found = [{"node": view} for view in views.values() if view["name"] == given["viewName"]]
            return {"project": {"allViews": {"edges": found}}}
        if "upsertView" in query:
            key = given.get("id", str(len(views)))
            views[key] = given | {"id": key}
            return {"upsertView": {"view": views[key]}}
        return ANSWER

    def _send(self, answer):
        content = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch, silent=False, falls_silent=False):
    """Processes that start meanwhile have an account on it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, monkeypatch.context() as patch:
        server.silent, server.falls_silent, server.closing = silent, falls_silent, threading.Event()
        server.requests, server.views, server.files = 0, {}, {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        patch.setenv("WANDB_BASE_URL", server.url)
        patch.setenv("WANDB_API_KEY", "0" * 40)
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
