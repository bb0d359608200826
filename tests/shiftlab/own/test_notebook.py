from tests.support import ROOT, read


def test_the_notebook_adapts_a_table_and_shows_the_report():
    names = {}
    for cell in read(ROOT / "examples" / "adapt_a_table.ipynb")["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["accuracy"] > 0.8
    assert "<svg" in names["page"].data
