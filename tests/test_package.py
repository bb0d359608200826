import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import ROOT, read

CONTRACT = ("datamodules.contract", "datamodules.ranges", "datamodules.rows")
ALLOWED = {
    "models": ("models",),
    "datamodules": ("datamodules",),
    "systems": ("systems", "models", *CONTRACT),
    "callbacks": ("callbacks", "models.inference", "datamodules.split", *CONTRACT),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (base + alias.name for alias in node.names)


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_run_one_way(folder):
    names = {name for path in (ROOT / folder).rglob("*.py") for name in imports(path)}
    own = {name.removeprefix("shiftlab.") for name in names if name.startswith("shiftlab")}
    assert own
    assert not [name for name in own if not name.startswith(ALLOWED[folder])]
    assert not [name for name in names if name.startswith(("hydra", "omegaconf"))]


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("cli", "torch"), ("report.cli", "torch"), ("dashboard", "wandb"), ("saved_model", "lightning")],
)
def test_light_modules_stay_light(module, heavy):
    assert (
        python("-c", f"import sys, shiftlab.{module}; print('{heavy}' in sys.modules)", cwd=ROOT) == "False\n"
    )


def test_help_lists_the_choices():
    assert "printed_handwritten" in python(ROOT / "run.py", "--help")


def test_the_examples_run_against_the_installed_wheel(tmp_path):
    ignored = shutil.ignore_patterns(".*", "outputs", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())
    assert {name.partition("/")[0] for name in packed if ".dist-info" not in name} == {"shiftlab"}
    for folder in (*ALLOWED, "conf", "shiftlab"):
        for path in (source / folder).rglob("*.*"):
            assert "shiftlab/" + path.relative_to(source).as_posix().removeprefix("shiftlab/") in packed

    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert python("-c", "import shiftlab.systems as s; print(s.__file__)", **options).startswith(str(site))
    sweep = ("-m", "scenario=moons", "method=entropy,atda", "hydra/launcher=local", "hydra.launcher.n_jobs=2")
    python(site / "bin" / "shiftlab", "--config-dir", source / "examples", *sweep, **options)
    results = [read(path) for path in tmp_path.glob("outputs/moons/*/*/seed0/result.json")]
    assert [result["settings"]["method"]["steps"] for result in results] == [10, 10]
    assert all(result["metrics"]["target_test_accuracy"] > 0.7 for result in results)
    assert "entropy" in python(site / "bin" / "shiftlab-report", "outputs", "--format", "html", **options)
