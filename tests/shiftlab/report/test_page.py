import shlex

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from shiftlab.commands.report import main
from tests.support import Command, write_decaf

NAME = "<img src=x onerror=alert(1)>"


def test_the_page_in_a_browser(tmp_path, add_run, report, program, capsys):
    command = Command(tmp_path / "runs", capsys)
    command("-m", "seed=0,1", "diagnostics=full", "diagnostics.domain_gap.picture_rows=20")
    add_run(NAME, "other", [0.5, "failed"])
    report("--out", tmp_path / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_context(offline=True, viewport={"width": 400, "height": 500}).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.get_by_role("columnheader", name=NAME)).to_be_visible()
        assert "RuntimeError: <b>broke</b>" in page.locator("article").first.text_content()
        page.get_by_role("row", name="atda").get_by_role("link").click()
        cell = page.locator("article:target")
        expect(cell).to_be_in_viewport()
        expect(cell.get_by_role("img", name="Accuracy, % by outer step").locator("polyline")).to_have_count(4)
        assert cell.get_by_alt_text("t-SNE at the end").evaluate("image => image.naturalWidth") > 100
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert [url for url in requests if not url.startswith("data:")] == [page.url.partition("#")[0]]
        rerun = shlex.split(cell.locator("pre").inner_text())
    predictions = command.predictions()
    assert command(*rerun[1:], short=False).err.count("finished in") == 2
    assert command.predictions() == predictions


def test_gdsdas_figures_are_drawn_from_a_sweep(shiftlab, tmp_path):
    write_decaf(tmp_path, per_class=13)
    shiftlab(
        *(
            "-m",
            "scenario=office_dslr_amazon,office_multi_amazon",
            "method=gdsda,gdsda_grid",
            "scenario.backbone=decaf",
        ),
        *("method.teacher.datamodule.iterations=30", f"data_dir={tmp_path}"),
    )
    main([str(shiftlab.output_dir), "--figures", str(tmp_path), "--out", str(tmp_path / "report.html")])
    assert all(Image.open(tmp_path / f"gdsda_figure{number}.png").width > 800 for number in (3, 4))
    assert (tmp_path / "gdsda_figure3.pdf").read_bytes().startswith(b"%PDF")
    assert b"<svg" in (tmp_path / "gdsda_figure4.svg").read_bytes()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "gdsda_grid (oracle)" in page
    assert ", published" not in page  # AlexNet's figures stay out of our tables
    assert page.count("data:image/png") == 2
