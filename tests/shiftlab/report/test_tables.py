import csv
import io
import json
import re
import shutil
import subprocess

import pytest
from scipy import stats

GOLDEN = r"""### Counts: target test accuracy, %

- Selection: the final model.
- Budget: quick.
- Subset: dvd has 10 of the official 2,000 training rows.
- Published: Saito, Ushiku and Harada 2017, Tables 1-3 and Figure 5.
- Mean ± standard deviation (n) over seeds.

|  | amazon_books_dvd | amazon_dvd_books | average |
| --- | ---: | ---: | ---: |
| source_only | 72.0 ± 2.0 (3) | 61.0 (2) | 66.0 (2) |
| atda | 80.0 ± 4.0 (3) | 70.0 (1), 1 missing | 73.0 (1) |
| atda, published | 80.7 | 73.2 | 77.0 |

### Counts: target test accuracy, %, minus source_only

- Mean \[95% interval\] (n) of the differences, paired by seed.

|  | amazon_books_dvd | amazon_dvd_books | average |
| --- | ---: | ---: | ---: |
| atda | +8.0 \[+3.0, +13.0\] (3) | +10.0 (1) | +8.0 (1) |
"""


def cells(text):
    return {(line["row"], line["scenario"]): line for line in csv.DictReader(io.StringIO(text))}


def test_the_golden_table(add_run, report):
    add_run("amazon_books_dvd", "source_only", [0.70, 0.72, 0.74])
    add_run(
        "amazon_books_dvd",
        "atda",
        [0.76, 0.80, 0.84],
        subsets=["dvd has 10 of the official 2,000 training rows"],
    )
    add_run("amazon_dvd_books", "source_only", [0.60, 0.62])
    add_run("amazon_dvd_books", "atda", [0.70, "missing"])
    assert report("--baseline", "source_only") == GOLDEN
    assert "80.0 ± 4.0 (3)" in report(kind="terminal")
    latex = report(kind="latex")
    assert r" & Books $\rightarrow$ DVD & DVD $\rightarrow$ Books & Average \\" in latex
    assert r"Source only & 72.0 $\pm$ 2.0 (3) & 61.0 (2) & 66.0 (2) \\" in latex
    assert r"ATDA & \textbf{80.0 $\pm$ 4.0 (3)} &" in latex
    assert r"\textit{ATDA, published} & \textit{80.7}" in latex
    assert r"\label{tab:counts-target-test-accuracy}" in latex


def test_the_latex_compiles_and_an_oracle_is_never_the_best(add_run, report, program, tmp_path):
    for scenario in ("svhn_mnist", "mnist_svhn", "a&b_#1", "mnist_mnistm_built"):
        add_run(scenario, "source_only", [0.5, 0.6, 0.7])
        add_run(scenario, r"[mine]^50%\input{x}", [0.7, 0.8, 0.9])
        add_run(scenario, "target_only", [0.99], oracle=True)
    latex = report("--baseline", "source_only", kind="latex")
    assert set(re.findall(r"textbf\{([\d.]+)", latex)) == {"80.0"}
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{latex}\end{{document}}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stdout
    assert "Overfull" not in compiled.stdout


def test_differences_are_paired_by_seed_and_by_scenario_settings(add_run, report):
    add_run("a", "base", [0.1, "failed", 0.3, 0.9], shots=1)
    add_run("a", "base", [0.0] * 4, shots=2)
    add_run("a", "new", [0.2, 0.9, 0.5, 0.95], shots=1)
    cell = cells(report("--baseline", "base", kind="csv"))["new shots=1", "a"]
    expected = stats.ttest_rel([20, 50, 95], [10, 30, 90]).confidence_interval()
    assert (float(cell["difference_low"]), float(cell["difference_high"])) == pytest.approx(tuple(expected))
    assert cell["difference_n"] == "3"


def test_runs_with_different_settings_never_share_a_cell(add_run, report):
    add_run("a", "atda", [0.1])
    add_run("a", "atda", [0.2], {"threshold": 0.5, "optimizer": {"lr": 0.1}})
    add_run("a", "atda", [0.3], {"threshold": 0}, ablation="no_bn")
    add_run("a", "best", [0.4], oracle=True)
    add_run("b", "atda", [0.5])
    assert {key: float(line["mean"]) for key, line in cells(report(kind="csv")).items()} == {
        ("atda threshold=0.9", "a"): 10,
        ("atda threshold=0.9", "b"): 50,
        ("atda threshold=0.9", "average"): 30,
        ("atda optimizer.lr=0.1 threshold=0.5", "a"): 20,
        ("atda no_bn", "a"): 30,
        ("best (oracle)", "a"): 40,
    }


def test_a_setting_that_every_run_shares_is_still_named(add_run, report):
    add_run("a", "atda", [0.1], overrides=["scenario=a", "scenario.target_rows=50"])
    assert "- Set: scenario.target_rows=50." in report()


def test_missing_failed_and_unreadable_runs_are_shown(add_run, report):
    last = add_run("a", "atda", [0.5, "missing", "failed", "unreadable", 0.5, 0.5, "unreadable"])
    (last / "cell.json").unlink()
    for seed, change in ((4, {"format": 3}), (5, {"metrics": {"target_test_accuracy": float("nan")}})):
        path = last.with_name(f"seed{seed}") / "result.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    text = report(kind="terminal")
    assert "50.0 (1), 1 failed, 1 missing, 4 unreadable" in text
    assert "RuntimeError: <b>broke</b>" in text
    assert "upgrade shiftlab" in text


def test_filters(add_run, report):
    for scenario in ("a1", "a2", "b"):
        add_run(scenario, "atda", [0.1, 0.3])
    add_run("a1", "atda", [0.2], {"threshold": 0.5})
    add_run("a1", "dann", [0.2])
    kept = cells(
        report(
            "--scenario",
            "a*",
            "--method",
            "atda",
            "--where",
            "recipe.threshold=0.90",
            "--where",
            "seed=1",
            kind="csv",
        )
    )
    assert {key: line["mean"] for key, line in kept.items()} == {
        ("atda", name): "30.0" for name in ("a1", "a2", "average")
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method dann", "choose from atda"),
        ("--metric f1", "choose from seconds, target_test_accuracy"),
        ("--baseline nothing", "choose from atda"),
        ("--where threshold=2", "choose from 0.9"),
        ("--out table.pdf", "choose from .md, .csv, .tex, .html"),
        ("--figures somewhere", "no figure to draw"),
    ],
)
def test_a_mistake_is_one_line(add_run, report, capsys, arguments, message):
    add_run("a", "atda", [0.1])
    with pytest.raises(SystemExit):
        report(*arguments.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_copied_run_is_not_counted_twice(add_run, report, tmp_path, capsys):
    shutil.copytree(add_run("a", "atda", [0.1]), tmp_path / "runs" / "backup")
    with pytest.raises(SystemExit):
        report()
    assert "are the same run" in capsys.readouterr().err


def test_names_stay_text(add_run, report):
    add_run("=SUM(A1)", r"[bold]a|b_&50%\input{x}", [0.5])
    assert (r"[bold]a|b_&50%\input{x}", "'=SUM(A1)") in cells(report(kind="csv"))
    assert r"{[}bold{]}a\textbar{}b\_\&50\%\textbackslash{}input\{x\} &" in report(kind="latex")
    assert r"| \[bold\]a\|b\_\&50%\\input{x} |" in report()
    assert "[bold]a|b" in report(kind="terminal")
