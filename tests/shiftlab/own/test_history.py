"""Checks over time, and their page."""

import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import shiftlab as package
from tests.support import read

HOSTILE = "<img src=x onerror=alert(1)>"


def parts(seed, warmer=0.0, rows=300):
    random = np.random.default_rng(seed)
    is_hot = random.random(rows) < 0.4
    columns = {"heat": random.normal(50 + 3 * is_hot + warmer), "noise": random.normal(size=rows)}
    return pd.DataFrame(columns).assign(label=np.where(is_hot, "hot", "fine"))


def year():
    """The thermometer fails in April. The rows are not sorted."""
    months = [parts(month, 3 * (month >= 4)).assign(day=f"2025-{month:02}-15") for month in range(2, 6)]
    return pd.concat(months).drop(columns="label").sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    return package.adapt(parts(0), parts(1).drop(columns="label"), tmp_path_factory.mktemp("run"))


def verdicts(result):
    return {each["name"]: each["holds"] for each in result["periods"]}


def test_one_file_is_divided_into_periods_and_the_last_decides(run, adapted, tmp_path):
    year().to_csv("year.csv", index=False)
    said = run("check", adapted.folder, "year.csv", "--period", "day", "--out", "out", status=3).out
    result = read(tmp_path / "out" / "check.json")
    assert verdicts(result) == {"2025-02": True, "2025-03": True, "2025-04": False, "2025-05": False}
    assert (result["trouble_since"], result["columns"][0]["name"]) == ("2025-04", "heat")
    assert "began with 2025-04" in said
    assert list(verdicts(package.check(adapted, "year.csv", period="day", every="quarter").result)) == [
        "2025-Q1",
        "2025-Q2",
    ]


def test_later_checks_add_to_the_history_and_late_labels_replace_their_batch(run, adapted, tmp_path):
    for seed in (2, 3):  # a scheduler gives each file the same name
        parts(seed).drop(columns="label").to_csv("batch.csv", index=False)
        run("check", adapted.folder, "batch.csv", "--out", "out")
    parts(3).to_csv("batch.csv", index=False)
    run("check", adapted.folder, "batch.csv", "--out", "out")
    periods = read(tmp_path / "out" / "check.json")["periods"]
    assert [(each["name"], each["labels"]) for each in periods] == [("batch", 0), ("batch (2)", 300)]


def test_labels_withdraw_an_alarm(adapted):
    hot = (
        parts(2, rows=3000).query("heat > 55 or heat < 48").assign(heat=lambda rows: 2 * rows["heat"] - 51.5)
    )
    assert not package.check(adapted, hot.drop(columns="label")).holds
    found = package.check(adapted, hot)
    assert found.holds
    assert "'heat'" in found.result["withdrawn"][0]


def test_a_private_check_clears_the_earlier_entries_too(adapted, tmp_path):
    package.check(adapted, year(), tmp_path, period="day")
    package.check(adapted, parts(7), tmp_path, private=True)
    assert "2025-0" not in json.dumps(read(tmp_path / "check.json")) + (tmp_path / "check.html").read_text(
        "utf-8"
    )


def test_the_page_shows_each_period_offline_on_a_phone(adapted, program, tmp_path):
    rows = year().sort_values("day")
    package.check(adapted, rows.assign(day=HOSTILE + rows["day"].str[6]), tmp_path, period="day")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_context(offline=True, viewport={"width": 360, "height": 640}).new_page()
        page.goto((tmp_path / "check.html").as_uri())
        expect(page.get_by_role("heading", name="The model should be adapted again")).to_be_in_viewport()
        expect(page.get_by_role("row", name=f"{HOSTILE}4").last).to_be_visible()
        assert (page.locator("img").count(), page.locator("svg").count() > 0) == (0, True)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
