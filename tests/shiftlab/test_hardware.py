import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import torch
from lightning import Trainer

from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.runs import hardware
from shiftlab.experiments.runs.cell import make_cell
from shiftlab.experiments.sweep.launch import Launcher
from shiftlab.experiments.sweep.plan import Plan, compose_options
from shiftlab.experiments.training.experiment import run_cell
from shiftlab.models import devices
from shiftlab.systems.supervised import Supervised
from tests.pretend_device import pretending
from tests.support import QUIET, ROOT, SHORT, read


@pytest.fixture(autouse=True)
def forget_the_cards():
    devices.cuda_cards.cache_clear()
    yield
    devices.cuda_cards.cache_clear()


def cards(monkeypatch, *capabilities, built=("sm_75", "sm_80", "sm_90")):
    for name, stand_in in {
        "is_available": lambda: True,
        "device_count": lambda: len(capabilities),
        "get_arch_list": lambda: built,
        "get_device_capability": capabilities.__getitem__,
        "get_device_name": "Card {}".format,
        "get_device_properties": lambda index: SimpleNamespace(uuid=index),
    }.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)


@pytest.fixture
def claim(monkeypatch, tmp_path):
    cards(monkeypatch, (8, 0), (9, 0))
    return lambda device="cuda", jobs=1: hardware.claim_device(device, jobs, tmp_path)


def test_jobs_spread_over_stand_in_gpus_before_they_share_one(claim):
    with ExitStack() as stack:
        assert [stack.enter_context(claim(jobs=2)) for _ in range(4)] == ["cuda:0", "cuda:1"] * 2


def test_a_job_waits_for_a_slot_and_takes_the_one_that_is_freed(claim):
    taken = []

    def third_job():
        with claim() as device:
            taken.append(device)

    waiting = threading.Thread(target=third_job, daemon=True)
    with claim():
        with claim():
            waiting.start()
            waiting.join(0.3)
            assert not taken
        waiting.join(30)
    assert taken == ["cuda:1"]


def test_a_named_gpu_is_kept(claim):
    with claim("cuda:1") as device:
        assert device == "cuda:1"


@pytest.mark.parametrize(
    ("native", "helps", "expected"),
    [(True, True, "bf16-mixed"), (False, True, "32-true"), (True, False, "32-true")],
)
def test_bfloat16_is_chosen_only_where_it_gains(monkeypatch, native, helps, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert hardware.resolve_precision("auto", "cpu", helps) == expected


def test_a_clusters_job_settles_its_own_precision(monkeypatch, tmp_path):
    composer = Composer()
    launchers = (
        compose_options(composer, composer.parse([f"hydra/launcher={name}"])) for name in ("local", "slurm")
    )
    assert [Launcher(composer, config, False).runs_here for config in launchers] == [True, False]
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {})  # the login node
    plan = Plan(composer, download=False, runs_here=False)
    (cell,) = plan.add_grid(
        composer.parse([*SHORT, *QUIET, "recipe.mixed_precision=true", f"output_dir={tmp_path}"])
    )
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    seen, trainer = [], Trainer.__init__
    monkeypatch.setattr(
        Trainer,
        "__init__",
        lambda self, **options: seen.append(options["precision"]) or trainer(self, **options),
    )
    run_cell(cell, cell.folder)
    assert (cell.settings["precision"], seen) == ("auto", ["bf16-mixed"])
    assert read(cell.folder.provenance)["precision"] == "bf16-mixed"


def test_workers_share_the_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert [hardware.fair_threads(workers) for workers in (1, 3, 16)] == [8, 2, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert [hardware.fair_threads(workers) for workers in (1, 3, 16)] == [4, 2, 1]


@pytest.mark.parametrize(
    ("built", "usable"),
    [(["sm_75", "sm_80"], (1,)), (["sm_80", "compute_80"], (1, 2)), (["gfx90a"], (0, 1, 2))],
)
def test_a_card_that_torch_has_no_code_for_is_passed_over_and_named(monkeypatch, built, usable):
    cards(monkeypatch, (6, 1), (8, 6), (12, 0), built=built)
    assert devices.cuda_cards().usable == usable
    assert ("has no code for the Card 0" in hardware.device_line("auto", [])) == (0 not in usable)


OLD_DRIVER = """
import os, sys, warnings, torch

def is_available():
    if os.environ.get("PYTORCH_NVML_BASED_CUDA_CHECK") == "1":
        return True
    warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old (found version 12020).")
    return False

def start():
    raise RuntimeError("The NVIDIA driver on your system is too old")

torch.cuda.is_available, torch.cuda.device_count = is_available, lambda: 1
torch.cuda._lazy_init = torch.cuda.random._lazy_init = start
torch.backends.cuda.is_built = lambda: True

from shiftlab import ATDAClassifier
from shiftlab.commands.messages import showing_messages
from shiftlab.commands.sweep import run_command

with showing_messages():
    for seed, device in enumerate(["cpu", "auto"]):
        assert not run_command([*sys.argv[1:], f"device={device}", f"seed={seed}"], False, None, None)
ATDAClassifier({"recipe.pretrain_iterations": 2}).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
"""


def test_with_an_old_driver_everything_runs_on_the_cpu_and_says_why(shiftlab):
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    command = [sys.executable, "-c", OLD_DRIVER, *shiftlab.arguments()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=environment)
    assert done.returncode == 0, done.stderr
    assert "Device: the CPU. A GPU goes unused, because the NVIDIA driver is too old" in done.stdout
    assert "UserWarning: A GPU goes unused, because the NVIDIA driver is too old" in done.stderr


@pytest.mark.parametrize(
    ("device", "jobs_per_gpu", "workers"), [("auto", 1, 1), ("auto", 3, 3), ("cpu", 1, 8)]
)
def test_one_gpu_gets_no_more_workers_than_it_has_slots(monkeypatch, device, jobs_per_gpu, workers):
    cards(monkeypatch, (8, 0))
    composer, typed = Composer(), [f"device={device}", f"jobs_per_gpu={jobs_per_gpu}"]
    config = compose_options(composer, composer.parse(["hydra/launcher=local", "hydra.launcher.n_jobs=8"]))
    cell = make_cell(composer.resolve(composer.compose(typed)), [])
    assert Launcher(composer, config, False)._workers([cell] * 9) == config.hydra.launcher.n_jobs == workers


def test_apples_gpu_leaves_small_networks_to_the_cpu_unless_asked(shiftlab):
    with pretending("mps"):
        out = shiftlab("device=auto").out
    assert "Device: Apple's GPU for features, and the CPU to train atda." in out


@pytest.mark.parametrize(
    ("device", "fault", "message"),
    [
        ("cuda", lambda loss: loss + torch.ones(3), "two devices"),
        ("cuda", lambda loss: torch.ones(3)[loss.long()[None] * 0], "two devices"),
        ("cuda", lambda loss: loss.detach().numpy(), "needs a tensor on the CPU"),
        ("cuda", lambda loss: torch.empty_like(loss).normal_(generator=torch.Generator()), "generator"),
        ("mps", lambda loss: loss.double(), "no float64"),
    ],
)
def test_the_pretend_device_catches_a_planted_fault(shiftlab, monkeypatch, device, fault, message):
    step = Supervised.training_step
    monkeypatch.setattr(Supervised, "training_step", lambda self, batch: fault(step(self, batch)))
    with pretending(device):
        assert message in shiftlab("method=source_only", f"device={device}", status=1).err


@pytest.mark.parametrize(("before", "after"), [(None, "PASSIVE"), ("ACTIVE", "ACTIVE")])
def test_idle_threads_sleep_unless_the_user_says_otherwise(shiftlab, monkeypatch, before, after):
    monkeypatch.setenv("OMP_WAIT_POLICY", before or "")
    if before is None:
        monkeypatch.delenv("OMP_WAIT_POLICY")
    shiftlab("dry_run=true")
    assert os.environ["OMP_WAIT_POLICY"] == after
