import threading
from contextlib import ExitStack

import pytest
import torch

from shiftlab.runs import hardware


@pytest.fixture
def claim(monkeypatch, tmp_path):
    monkeypatch.setattr(hardware, "visible_gpus", lambda: ["first", "second"])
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


def test_workers_share_the_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert [hardware.fair_threads(workers) for workers in (1, 3, 16)] == [8, 2, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert [hardware.fair_threads(workers) for workers in (1, 3, 16)] == [4, 2, 1]
