"""The page of an `adapt` run, in a browser."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from shiftlab.adapting.page.differences import telling_words

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def mixed(tmp_path):
    """The target is heavier, and says `howdy`."""
    for seed, (name, greeting) in enumerate((("source", "hello"), ("target", "howdy"))):
        random, labels = np.random.default_rng(seed), np.arange(60) % 2
        for index, label in enumerate(labels):
            Image.new("RGB", (8, 8), (200 * label, index, 90 * seed)).save(tmp_path / f"{name}{index}.png")
        columns = {
            "size": (labels + random.normal(size=60)).round(2),
            HOSTILE: (random.normal(size=60) + 5 * seed).round(2),
            "note": [f"{greeting} </p>{HOSTILE} secret{index} {'x' * 200}" for index in range(60)],
            "image": [f"{name}{index}.png" for index in range(60)],
            "label": np.array(["plain", f"{HOSTILE}!"])[labels],
        }
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
    return (
        "adapt",
        "source.csv",
        "target.csv",
        "--out",
        "out",
        "--text-model",
        "tfidf",
        "method.learner.trees=5",
    )


def test_the_page_shows_the_data_as_text_and_pictures(run, mixed, program, tmp_path):
    run(*mixed)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_context(offline=True, viewport={"width": 360, "height": 500}).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "out" / "report.html").as_uri())
        expect(page.get_by_role("heading", level=1)).to_contain_text("right on about")
        expect(page.get_by_role("heading", level=1)).to_be_in_viewport()
        expect(page.get_by_text("on 60 rows whose labels")).to_be_visible()
        assert HOSTILE in page.locator("figcaption strong").all_inner_texts()
        expect(page.get_by_role("row", name="howdy 0% 100%")).to_be_visible()
        expect(page.locator(".example").last).to_contain_text(f"howdy </p>{HOSTILE} secret")
        assert page.get_by_alt_text("plain in the target").first.evaluate("image => image.naturalWidth") > 50
        expect(page.get_by_role("img", name="Adapted", exact=True).locator("circle")).to_have_count(120)
        expect(page.get_by_role("columnheader", name="as plain")).to_be_visible()
        expect(page.get_by_role("img", name="What happened against the stated probability")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert [url for url in requests if not url.startswith("data:")] == [page.url]


def test_a_private_report_replaces_an_open_one(run, mixed, tmp_path):
    run(*mixed)
    run(*mixed, "--private")
    page, sheet = (
        (tmp_path / "out" / name).read_text(encoding="utf-8") for name in ("report.html", "to_label.csv")
    )
    assert not [each for each in ("secret", "howdy", "data:image", "target1.png") if each in page]
    assert "Class shares" in page
    assert "secret" not in sheet
    assert not (tmp_path / "out" / "to_label.html").exists()


def test_a_word_that_both_domains_use_tells_nothing():
    source, target = telling_words(["the cat"] * 9, ["the dog"] * 6 + ["the eel"])
    assert ([each.text for each in source], [each.text for each in target]) == (["cat"], ["dog"])


def test_rows_are_labelled_by_keys_survive_a_reload_and_come_back(run, mixed, program, tmp_path):
    run(*mixed, "--target-labels", "ignore")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_context(offline=True, viewport={"width": 360, "height": 640}).new_page()
        page.on("dialog", lambda dialog: pytest.fail("a cell ran as a script"))
        page.goto((tmp_path / "out" / "to_label.html").as_uri())
        expect(page.locator("#item")).to_contain_text(f"howdy </p>{HOSTILE}")
        assert page.get_by_alt_text("The image to label").evaluate("image => image.naturalWidth")
        for key in ("1", "2", "ArrowRight"):
            page.keyboard.press(key)
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("Row 4 of")
        page.keyboard.press("2")
        with page.expect_download() as download:
            page.get_by_role("button", name="Save the labels").click()
        download.value.save_as(tmp_path / "labels.csv")
    offered = pd.read_csv(tmp_path / "out" / "to_label.csv")["row"]
    run(*mixed, "--target-labels", "ignore", "--labels", "labels.csv")
    typed = pd.read_csv(tmp_path / "out" / "typed_labels.csv").set_index("row")["label"]
    assert typed.to_dict() == {offered[0]: f"{HOSTILE}!", offered[1]: "plain", offered[3]: "plain"}
