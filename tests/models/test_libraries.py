import os
import subprocess
import sys

import pytest

from shiftlab.models.libraries import LibraryError, importing
from tests.support import ROOT, write_class_folders


def test_a_missing_library_is_named_with_its_extra():
    with (
        pytest.raises(LibraryError, match=r"Export needs absent_library.*pip install '\.\[onnx\]'"),
        importing("Export", "onnx"),
    ):
        import absent_library  # noqa: F401


@pytest.mark.parametrize(
    "command",
    [
        ["-m", "shiftlab.commands.installation", "numpy", "timm"],
        [ROOT / "run.py", "wandb.mode=disabled"],
        [ROOT / "run.py", "adapt", "photos", "photos", "--out", "out"],
    ],
)
def test_a_broken_library_is_named_as_that(tmp_path, command):
    (tmp_path / "torchvision.py").write_text("raise RuntimeError('operator torchvision::nms does not exist')")
    write_class_folders(tmp_path / "photos", ["red", "green"], 2, side=80)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}
    done = subprocess.run([sys.executable, *command], capture_output=True, **options)
    assert done.returncode
    assert "error: torchvision is installed but broken" in done.stderr
    assert "Traceback" not in done.stderr
