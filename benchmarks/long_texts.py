"""How much of a long text adds accuracy, and the time of reading such texts against a bare loop.

Name a task whose source has long texts, as for adapt_tasks.py. It is run in both directions.
"""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd
import torch
from _tasks import files

import shiftlab
from shiftlab.data.raw import read_frame
from shiftlab.data.steps.choosing import Features
from shiftlab.data.steps.text import ENGLISH_MODEL, Sentences
from shiftlab.models.precision import reads_in_bfloat16
from shiftlab.models.pretrained.sentences import load_sentence_model

ROWS, LIMITS = 200, (32, 256, 100_000)
TIMED_TEXTS, WORDS, BARE_TOKENS = 96, 1000, 256


def accuracies(long: pd.DataFrame, short: pd.DataFrame) -> pd.DataFrame:
    sides = {"long texts teach": (long, short), "long texts are predicted": (short, long)}
    return pd.DataFrame(
        {
            name: {
                limit: 100
                * shiftlab.adapt(*pair, text_tokens=limit).result["metrics"]["target_test_accuracy"]
                for limit in LIMITS
            }
            for name, pair in sides.items()
        }
    )


def bare_seconds(name: str, texts: list[str]) -> float:
    model = load_sentence_model(name, None, reads_in_bfloat16())
    started = time.perf_counter()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, reads_in_bfloat16()):
        for start in range(0, len(texts), 32):
            batch = texts[start : start + 32]
            model[0].auto_model(
                **model.tokenizer(batch, truncation=True, max_length=BARE_TOKENS, return_tensors="pt")
            )
    return time.perf_counter() - started


if __name__ == "__main__":
    if len(sys.argv) != 2:
        print(__doc__)
        sys.exit()
    warnings.simplefilter("ignore")
    source, target = map(pd.read_csv, files(Path(sys.argv[1])))
    words = " ".join(source["text"]).split()
    texts = [" ".join(words[at * WORDS : (at + 1) * WORDS]) for at in range(TIMED_TEXTS)]
    bare = sum(bare_seconds(name, texts) for name in ENGLISH_MODEL.split("+"))
    started = time.perf_counter()
    Sentences.fit(ENGLISH_MODEL, ["text"], Features.text_tokens).apply(
        read_frame(pd.DataFrame({"text": texts}), Path())
    )
    own = time.perf_counter() - started
    print(f"{TIMED_TEXTS} texts of {WORDS:,} words: {own:.1f} s, {own / bare:.2f}x the bare loops")
    print(
        accuracies(*(each.sample(ROWS, random_state=0) for each in (source, target)))
        .rename_axis("tokens")
        .round(1)
    )
