import ast
import doctest
import importlib
import os
import shutil
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter

import pytest

from tests.support import ROOT, read

CONTRACT = ("datamodules.contract", "data.errors", "data.rows")
PACKAGES = ("shiftlab", "callbacks", "conf", "datamodules", "models", "systems")
DATA = ("data", "models", "files", "progress")
ASSESSMENT = ("assessment", "saved_model", "committee", *DATA)
RUNS = ("conf", "experiments.runs", "experiments.specs", "datamodules", "saved_model", *DATA)
ALLOWED = {
    "models": ("models", "progress"),
    "shiftlab/data": DATA,
    "shiftlab/committee": ("committee", "data", "models.graph"),
    "shiftlab/saved_model": ("saved_model", "committee.stages", *DATA),
    "shiftlab/assessment": ASSESSMENT,
    "datamodules": ("datamodules", *DATA),
    "callbacks": ("callbacks", "files", "progress", "models", "datamodules.splitting.split", *CONTRACT),
    "conf": ("data.errors", "models.libraries"),
    "systems": ("systems", "callbacks", "conf", "models", *CONTRACT),
    "shiftlab/experiments/specs": RUNS,
    "shiftlab/experiments/runs": ("__version__", *RUNS),
    "shiftlab/experiments/report": (
        "experiments.report",
        "experiments.runs.folder",
        "conf.values",
        "files",
    ),
    "shiftlab/experiments/training": ("experiments.training", "callbacks", "systems", *RUNS, *ASSESSMENT),
    "shiftlab/experiments": (
        "experiments",
        "__version__",
        "callbacks",
        "systems",
        *RUNS,
        *ASSESSMENT,
    ),
    "shiftlab/adapting": ("adapting", "experiments", *RUNS, *ASSESSMENT),
    "shiftlab/monitoring": (
        "monitoring",
        "adapting.page.html",
        "adapting.page.tiles",
        "experiments.runs.folder",
        *ASSESSMENT,
    ),
}
KNOWS_HYDRA = ("shiftlab/experiments",)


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
    own = {name.removeprefix("shiftlab.") for name in names if name.startswith("shiftlab.")}
    assert own
    assert not [
        name for name in own if not f"{name}.".startswith(tuple(f"{each}." for each in ALLOWED[folder]))
    ]
    assert folder in KNOWS_HYDRA or not [name for name in names if name.startswith(("hydra", "omegaconf"))]


def test_no_files_and_no_folders_import_each_other():
    """Imports inside functions count too."""
    paths = {
        ("shiftlab", *path.relative_to(ROOT).with_suffix("").parts[folder == "shiftlab" :]): path
        for folder in PACKAGES
        for path in (ROOT / folder).rglob("*.py")
    }
    places, graph = {name[:end] for name in paths for end in range(len(name) + 1)}, TopologicalSorter()
    for importer, path in paths.items():
        for imported in (tuple(name.split(".")) for name in imports(path) if name.startswith("shiftlab.")):
            # The two files or folders that stand side by side in the folder that holds both.
            depth = next(
                at for at, pair in enumerate(zip(importer, imported, strict=False), 1) if pair[0] != pair[1]
            )
            if imported[:depth] in places:
                graph.add(importer[:depth], imported[:depth])
    assert len([*graph.static_order()]) > 200


def test_only_the_commands_print_or_exit():
    paths = [path for folder in ALLOWED for path in (ROOT / folder).rglob("*.py")]
    for path in (*paths, *(ROOT / "shiftlab").glob("*.py")):
        calls = {
            ast.unparse(node.func)
            for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.Call)
        }
        assert not calls & {"print", "sys.exit", "sys.stdout.write", "sys.stderr.write"}, path


@pytest.mark.parametrize(
    "module",
    [
        "api",
        "experiments.building",
        "systems.atda",
        "systems.gdsda",
        "systems.supervised",
        "datamodules.domains",
        "experiments.estimators",
        "committee.classifier",
        "committee.regressor",
        "data.quantity",
        "assessment.of_estimators",
        "data.encoder",
        "data.schema",
        "data.target",
        "data.rows",
        "datamodules.domain",
        "datamodules.store",
        "models.networks",
    ],
)
def test_the_examples_in_the_docstrings_run(module):
    failed, tried = doctest.testmod(importlib.import_module(f"shiftlab.{module}"))
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        (
            "commands.report commands.dashboard commands.adapt commands.predict commands.sweep",
            ["torch", "wandb"],
        ),
        (
            "saved_model.prediction_files api experiments.training.scikit_learner",
            ["lightning", "hydra"],
        ),
    ],
)
def test_light_modules_stay_light(modules, heavy):
    names = ", ".join(f"shiftlab.{name}" for name in modules.split())
    assert python("-c", f"import sys, {names}; print(sys.modules.keys() & {heavy})", cwd=ROOT) == "set()\n"


def test_help_lists_the_choices():
    assert "printed_handwritten" in python(ROOT / "run.py", "--help")


def test_the_examples_run_against_the_installed_wheel(tmp_path):
    ignored = shutil.ignore_patterns(".*", "outputs", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())
    assert {name.partition("/")[0] for name in packed if ".dist-info" not in name} == {"shiftlab"}
    for folder in ("models", "datamodules", "systems", "callbacks", "conf", "shiftlab"):
        for path in (source / folder).rglob("*.*"):
            assert "shiftlab/" + path.relative_to(source).as_posix().removeprefix("shiftlab/") in packed

    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert python("-c", "import shiftlab.systems as s; print(s.__file__)", **options).startswith(str(site))
    sweep = (
        "-m",
        "scenario=moons",
        "method=entropy,atda,forest",
        "hydra/launcher=local",
        "hydra.launcher.n_jobs=2",
    )
    python(site / "bin" / "shiftlab", "--config-dir", source / "examples", *sweep, **options)
    results = [read(path) for path in tmp_path.glob("outputs/moons/*/*/seed0/result.json")]
    assert sorted(result["settings"]["method"]["steps"] for result in results) == [0, 10, 10]
    assert all(result["metrics"]["target_test_accuracy"] > 0.7 for result in results)
    assert "entropy" in python(site / "bin" / "shiftlab", "report", "outputs", "--format", "html", **options)
