import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support import ROOT, read

PAGE = (ROOT / "docs" / "own-data.md").read_text(encoding="utf-8")


def commands(heading):
    return re.search(rf"^#+ {heading}\n.*?```sh\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE)[1]


@pytest.mark.parametrize(("heading", "rows"), [("Images", 1197), ("Tables", 600), ("Text", 600)])
def test_the_tutorial_runs_as_written(tmp_path, heading, rows):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = commands("Tutorials") + commands(heading)
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (out,) = tmp_path.glob("predictions.*")
    assert len((pd.read_excel if out.suffix == ".xlsx" else pd.read_csv)(out)) == rows
    if heading == "Tables":
        assert "Should I ship this?" in done.stdout
    else:
        (result,) = map(read, tmp_path.glob("outputs/*/atda/*/seed0/result.json"))
        assert result["metrics"]["target_test_accuracy"] > 0.6
