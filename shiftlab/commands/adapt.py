"""`shiftlab adapt`: one command from two data sets to predictions, a model and a report."""

import argparse
import csv
import shlex
from collections.abc import Sequence
from pathlib import Path

from shiftlab.commands.messages import as_command
from shiftlab.commands.reading import add_reading_options
from shiftlab.data.errors import as_option, spelling
from shiftlab.files import read_json


def main(argv: Sequence[str] | None = None) -> None:
    options = vars(_parser().parse_intermixed_args(argv))
    out, force = options["out"], options["force"] or "force=true" in options["words"]
    with as_command("Interrupted. Repeat the command to resume."), spelling(as_option):
        paths, settings = _paths_and_settings(options.pop("words"), bool(options["current"]))
        options |= {"source": paths[:-1], "target": paths[-1], "shares": _shares(options["shares"])}
        options["settings"] = [each for each in settings if each != "force=true"]
        from shiftlab.adapting.request import Request
        from shiftlab.adapting.run import run_request
        from shiftlab.conf.values import absolute

        folder = run_request(Request.of(options), absolute(out), force).folder
    print(f"Results: {out / 'report.html'} and {out / 'predictions.csv'}")
    if folder.model.is_dir():
        scores = "".join(
            " --current SCORES" for _ in read_json(folder.model / "model.json").get("teachers", ())
        )
        print(
            f"For new data: shiftlab predict {shlex.quote(str(out))} FILE{scores} --out new_predictions.csv"
        )


def _paths_and_settings(words: list[str], has_scores: bool) -> tuple[list[Path], list[str]]:
    """A file's name may hold `=` too, so the first words are paths, and so are those after a run's folder."""
    from shiftlab.saved_model import is_model

    def is_setting(word: str) -> bool:
        return ("=" in word or word.startswith("~")) and not Path(word).expanduser().exists()

    count = 1 if has_scores and all(map(is_setting, words[1:2])) else 2
    while count < len(words) and is_model(Path(words[count - 1])):
        count += 1
    if stray := [each for each in words[count:] if "=" not in each and not each.startswith("~")]:
        raise ValueError(f"'{stray[0]}' is neither an option nor key=value; join several names with commas")
    return list(map(Path, words[:count])), words[count:]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "shiftlab adapt",
        usage="%(prog)s SOURCE TARGET --out DIR [options] [key=value ...]\n"
        "       %(prog)s RUN_DIR TARGET --out DIR [options]\n"
        "       %(prog)s TARGET --current SCORES --out DIR [options]",
        description="Trains a model on the source that is meant to work on the target, or adapts "
        "a model that you have: an earlier run's, or any other by its scores.",
        epilog="Join several names with commas, and put one that holds a comma in double quotes.",
    )
    add = parser.add_argument
    add(
        "words",
        nargs="+",
        metavar="SOURCE TARGET",
        help="the labelled data and the data on which the model must work: tables, folders of images or "
        "feature files. Any other setting follows as key=value, such as method=logistic",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add(
        "--label",
        metavar="COLUMN",
        help="what to predict, unless that column is named label, class, target or y",
    )
    add(
        "--task",
        choices=("auto", "classification", "regression"),
        help="whether the label is a class or a number",
    )
    add(
        "--level",
        type=float,
        metavar="P",
        help="for a number: the share of the rows that their ranges hold (0.9)",
    )
    add(
        "--sample",
        type=int,
        metavar="ROWS",
        help="learn from so many rows of a longer table (200,000; 0: all)",
    )
    add("--seed", type=int, default=0, metavar="N")
    add("--force", action="store_true", help="replace the run that is in DIR")
    add("--config-dir", metavar="DIR", help="a folder with methods of your own")

    add = parser.add_argument_group("what you know of the target").add_argument
    add(
        "--objective",
        choices=("accuracy", "balanced"),
        default="accuracy",
        help="balanced: each class counts equally, however rare it is",
    )
    add("--classes", type=_names, action="extend", metavar="A,B", help="the classes that can occur")
    add("--shares", type=_names, action="extend", metavar="A=0.9,B=0.1", help="the share of each class")
    add("--describe", type=Path, metavar="FILE", help="a phrase for each class whose name says little")
    add(
        "--target-labels",
        choices=("auto", "train", "score", "ignore"),
        default="auto",
        help="auto: some labels are trained on, and a full set only scores the model",
    )

    add = parser.add_argument_group("flagging an event").add_argument
    add("--positive", metavar="CLASS", help="the class to flag, by at most one of the next three")
    add("--threshold", type=float, metavar="P", help="flag a row from this probability on (0.5)")
    add("--recall", type=float, metavar="R", help="flag enough rows to find this fraction of the class")
    add("--cost-ratio", type=float, metavar="N", help="a miss costs as much as N false alarms")

    add = parser.add_argument_group("checking the model").add_argument
    add(
        "--labels",
        type=Path,
        metavar="FILE",
        help="an earlier run's to_label.csv, with some labels filled in",
    )
    add(
        "--current",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="the class scores of the model in use, for each target row; without a source, it is adapted",
    )
    add("--domain", metavar="COLUMN", help="each source row's site, device or period, to backtest over")
    add(
        "--private",
        action=argparse.BooleanOptionalAction,
        help="keep your data out of the report, result.json and to_label.csv; a private run stays so",
    )

    add = parser.add_argument_group("columns").add_argument
    add("--id", metavar="COLUMN", help="names the rows: carried into the predictions, and not learnt from")
    add("--group", metavar="COLUMN", help="the patient or machine, if one has several rows; usually found")
    add("--weight", metavar="COLUMN", help="sampling weights, unless that column is named like sample_weight")
    add(
        "--schema",
        type=Path,
        metavar="FILE",
        help="an earlier run's schema.csv, in which you have edited rows",
    )
    for name, meaning in (("text", "free text"), ("categorical", "categories"), ("ignore", "no use")):
        add(
            f"--{name}",
            type=_names,
            action="extend",
            default=[],
            metavar="COLUMNS",
            help=f"columns of {meaning}",
        )
    add(
        "--keep",
        type=_names,
        action="extend",
        default=[],
        metavar="COLUMNS",
        help="learn from these, though they look like identifiers or seem to give the label away",
    )

    add = parser.add_argument_group("labels").add_argument
    add(
        "--no-label", action="append", default=[], metavar="MARK", help="a label that means none, such as N/A"
    )
    add(
        "--exact-labels",
        action="store_true",
        help="every label is a class as written, even NA, or Cat beside cat",
    )
    add_reading_options(parser)

    add = parser.add_argument_group("features").add_argument
    add(
        "--backbone",
        metavar="NAME",
        help="google/siglip-<size>, facebook/dinov2-<size>, timm/<model>, several joined with +, or none",
    )
    add("--image-size", type=int, metavar="PIXELS", help="the side at which the model sees images")
    add("--finetune", action="store_true", help="train the backbone too, which takes far longer")
    add("--text-model", metavar="NAME", help="a sentence-transformers name or folder, or tfidf")
    add("--text-tokens", type=int, metavar="N", help="how much of a long text is read (256, about 200 words)")
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]


def _shares(entries: list[str] | None) -> dict[str, float] | list[float] | None:
    """`A=0.9,B=0.1`, in any unit, or bare numbers in the order of the classes. A name may hold `=` itself."""
    if entries is None:
        return None
    names, _, numbers = zip(*(entry.rpartition("=") for entry in entries or [""]), strict=True)
    try:
        shares = [float(number.removesuffix("%")) for number in numbers]
    except ValueError as error:
        raise ValueError(
            f"Cannot read --shares {','.join(entries)}; write them as fine=0.9,hot=0.1"
        ) from error
    if any(names) and (not all(names) or len(set(names)) < len(names)):
        raise ValueError("--shares needs each class once, as in fine=0.9,hot=0.1")
    return dict(zip(names, shares, strict=True)) if any(names) else shares
