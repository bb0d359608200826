"""A sweep that is killed with SIGKILL at 20 random moments and restarted, against an undisturbed one."""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _timing import command, run

SWEEP = ("-m", "method=source_only,atda", "seed=range(6)", "threads=1", "device=cpu")
KILLS = 20


def predictions(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*/*/*/*predictions.csv")}


def kill_once(folder: Path, delay: float) -> None:
    """The delay counts from when a job starts its work, since a kill among the imports tests nothing."""
    started = time.time()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command(*SWEEP, f"output_dir={folder}"), start_new_session=True, **quiet)
    while not any(path.stat().st_mtime > started for path in folder.glob("*/*/*/*/provenance.json")):
        if process.poll() is not None:
            sys.exit("The sweep ended before all the kills; give it more seeds")
        time.sleep(0.02)
    time.sleep(delay)
    os.killpg(process.pid, signal.SIGKILL)
    if process.wait() != -signal.SIGKILL:
        sys.exit("The sweep ended before all the kills; give it more seeds")


if __name__ == "__main__":
    delays = random.Random(0)
    with tempfile.TemporaryDirectory() as temporary:
        killed, calm = Path(temporary, "killed"), Path(temporary, "calm")
        run(*SWEEP, f"output_dir={calm}")
        training = sum(json.loads(path.read_bytes())["seconds"] for path in calm.rglob("result.json"))
        for _ in range(KILLS):
            kill_once(killed, delays.uniform(0, 1.8 * training / KILLS))
        run(*SWEEP, f"output_dir={killed}")
        resumes = sum(json.loads(path.read_bytes())["resumes"] for path in killed.rglob("provenance.json"))
        expected, found = predictions(calm), predictions(killed)
        same = sum(found.get(path) == content for path, content in expected.items())
        print(f"{KILLS} kills, {resumes} resumes: {same} of {len(expected)} prediction files are identical")
        sys.exit(same != len(expected))
