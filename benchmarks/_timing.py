"""Shared by the benchmarks. Run them on an otherwise idle machine."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def best_of(repeats: int, actions: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The actions take turns, so that a slow spell of the machine hits them all."""
    rounds = [{name: seconds(action) for name, action in actions.items()} for _ in range(repeats)]
    return {name: min(each[name] for each in rounds) for name in actions}


def peak_gigabytes(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def command(*arguments: object, module: str = "shiftlab.commands.main") -> list[str]:
    return [sys.executable, "-c", f"from {module} import main; main()", *map(str, arguments)]


def run(*arguments: object, module: str = "shiftlab.commands.main") -> None:
    subprocess.run(command(*arguments, module=module), check=True, capture_output=True)


def peak_megabytes(words: list[str]) -> float:
    """Of a command. A go-between starts it, since a child's peak begins at its parent's size."""
    script = (
        "import sys, subprocess, resource; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    )
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    peak = int(subprocess.check_output([sys.executable, "-c", script, *words]))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
