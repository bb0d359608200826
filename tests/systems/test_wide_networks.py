"""The papers' own networks, on made-up files in the official layouts."""

import pytest
import torch

import shiftlab as package
from tests.support import stock_trainer, write_digits, write_house_numbers, write_signs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
SMALLEST = [
    *(f"recipe.{name}=1" for name in ("steps", "pretrain_iterations", "iterations")),
    *(f"recipe.{name}_rows=4" for name in ("labeler", "target_head", "statistics", "constraint")),
    "recipe.threshold=0",
    "scenario.target_rows=6",
]


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for write in (write_digits, write_house_numbers, write_signs):
        write(folder)
    return folder


@pytest.mark.parametrize(
    ("scenario", "method"),
    [
        *((name, "atda") for name in ("svhn_mnist", "mnist_svhn", "syndigits_svhn", "synsigns_gtsrb")),
        *((name, "source_only") for name in ("fontdigits_svhn", "drawnsigns_gtsrb", "usps_mnist")),
        *(("mnist_usps", name) for name in ("dann", "mmd", "dsn", "drcn", "knn_ad")),
    ],
)
def test_they_take_real_steps(data_dir, scenario, method):
    drawn = ["scenario.source_rows=50"] if scenario.startswith(("font", "drawn")) else []
    run = package.build(scenario, method, 0, ["budget=paper", f"data_dir={data_dir}", *SMALLEST, *drawn])
    first = next(run.system.parameters())
    before = first.detach().clone()
    stock_trainer(run, limit_val_batches=0).fit(run.system, run.datamodule)
    assert first.isfinite().all()
    assert not torch.equal(first, before)


@pytest.mark.parametrize(
    ("scenario", "precision"), [("mnist_mnistm", "32-true"), ("mnist_mnistm_built", "bf16-mixed")]
)
def test_the_papers_budget_says_that_the_files_are_a_part(shiftlab, data_dir, scenario, precision):
    shiftlab(
        f"scenario={scenario}", "budget=paper", f"precision={precision}", f"data_dir={data_dir}", *SMALLEST
    )
    assert shiftlab.result()["settings"]["budget"] == "paper"
    assert "mnist has 80 of the official 60,000 training rows" in shiftlab.result()["subsets"]
