import numpy as np
import pandas as pd
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from shiftlab.data.errors import InputError
from shiftlab.data.raw import read_frame
from shiftlab.data.steps.text import Sentences
from shiftlab.models.pretrained import sentences
from shiftlab.models.pretrained.sentences import SentenceReader


class CountingModel(list):
    """Reads 20 words, and gives the share of them that are `good`, and the number that are prompts."""

    max_seq_length = 20

    def __init__(self):
        words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        self.tokenizer = PreTrainedTokenizerFast(tokenizer_object=words)
        super().__init__([self])

    def encode(self, texts, **_):
        read = [text.split()[: self.max_seq_length] for text in texts]
        return np.array([[words.count("good") / max(1, len(words)), words.count("query:")] for words in read])


@pytest.fixture(autouse=True)
def counting_model(monkeypatch):
    monkeypatch.setattr(sentences, "load_sentence_model", lambda *_: CountingModel())


def test_a_long_text_is_pooled_over_its_parts():
    texts = ["good", "", "poor " * 40 + "good " * 40, "poor"]
    np.testing.assert_allclose(SentenceReader("m")(texts)[:, 0], [1, 0, 0.5, 0], atol=0.01)
    assert SentenceReader("m", most_parts=1)(texts)[:, 0].tolist() == [1, 0, 0, 0]


def test_of_a_longer_text_the_start_and_the_end_are_read():
    texts = [
        "good " * 12 + "poor " * 500,
        "poor " * 500 + "good " * 4,
        "poor " * 12 + "good " * 500 + "poor " * 4,
    ]
    np.testing.assert_allclose(SentenceReader("m", most_tokens=16)(texts)[:, 0], [0.75, 0.25, 0], atol=0.02)


def test_e5_gets_its_prompt():
    names = (
        "intfloat/e5-small-v2",
        "intfloat/multilingual-e5-base",
        "sentence-transformers/all-MiniLM-L6-v2",
    )
    prompts = [Sentences.fit(name, ["note"], 9).prompts[0] for name in names]
    assert [SentenceReader("m", prompt=prompt)(["good"])[0, 1] for prompt in prompts] == [1, 1, 0]


def test_a_folders_model_is_known_by_its_files(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"old")
    raw = read_frame(pd.DataFrame({"text": ["good"]}), tmp_path)
    step = Sentences.fit(str(tmp_path), ["text"], 9)
    before = step.measured(raw)
    (tmp_path / "model.safetensors").write_bytes(b"newer")
    assert step.measured(raw).to_json() != before.to_json()
    with pytest.raises(InputError, match="has changed since the training"):
        before.apply(raw)
