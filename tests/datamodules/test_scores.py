import numpy as np
import pytest

from shiftlab.data.errors import InputError
from shiftlab.data.formats.scores import read_scores
from shiftlab.data.rows import Rows

CLEAN = "cat,Café\n1.5,-2\n0.25,3\n"


@pytest.fixture
def scores(tmp_path):
    def read(content, classes=("cat", "Café")):
        path = tmp_path / "scores.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_scores(path, classes, Rows(np.zeros((2, 1)), np.full(2, -1)))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Café,cat\n-2,1.5\n3,0.25",
        "cat;Café\n1,5;-2\n0,25;3\n",
        'cat,Café\n"1,5",-2\n"0,25",3\n',
        "Scores, from March\n\n CAT \t cafe\u0301\n1.5\t−2\n\t\n0.25\t3e0\n\n",
        ",cat,Café\n0,1.5,-2\n1,0.25,3\n",
        "cat,Café,\n1.5,-2,\n0.25,3,\n",
        "row,prediction,score_cat,score_Café\n2,Café,0.25,3\n1,cat,1.5,-2\n",
    ],
)
def test_files_as_people_save_them_give_the_clean_result(scores, content):
    assert scores(content).tolist() == [[1.5, -2], [0.25, 3]]


def test_digit_classes_are_not_mistaken_for_a_row_of_scores(scores):
    assert scores("1,0\n0,1\n5,7\n", classes=("0", "1")).tolist() == [[1, 0], [7, 5]]


def test_probabilities_become_finite_logits(scores):
    logits = scores("cat,Café\n0.25,0.75\n1,0\n")
    np.testing.assert_allclose(np.exp(logits), [[0.25, 0.75], [1, 0]], atol=1e-3)
    assert np.isfinite(logits).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "1,1\n", "has 3 rows of scores, but the target has 2"),
        (
            "cat,dog\n1,2\n3,4\n",
            "lacks the classes Café and has columns that are no class of the target: dog",
        ),
        ("cat,Café,dog\n1,2,3\n3,4,5\n", "no class of the target: dog"),
        ("cat,cat,Café\n1,2,3\n3,4,5\n", "2 columns named 'cat'"),
        ("1,2\n3,4\n", "lacks the classes cat, Café"),
        ("cat,Café\n1,2\n3,nan\n", "line 3, column 'Café': 'nan' is not a finite number"),
        ("cat,Café\n1,\n3,4\n", "line 2, column 'Café'"),
        ("cat;Café\n1,5;2\n3.5;4\n", "'1,5' is not a finite number"),
        ("cat,Café\n1,5,2\n3,4\n", "line 2: 3 values stand under 2 headings"),
        ("row,cat,Café\n1,1,2\n1,3,4\n", "lacks 1 of the target's rows, first 2"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        ("\n", "is empty"),
    ],
)
def test_a_bad_file_is_refused_by_name(scores, content, message):
    with pytest.raises(InputError, match=f"scores.csv.*{message}"):
        scores(content)
