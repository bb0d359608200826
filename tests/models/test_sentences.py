import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.raw import Raw
from shiftlab.datamodules.preprocessing.text import Sentences
from shiftlab.models import sentences


class CountingModel(list):
    """Reads 20 words, and gives the share of them that are `good`, and the number that are prompts."""

    max_seq_length = 20

    def __init__(self):
        words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        self.tokenizer = PreTrainedTokenizerFast(tokenizer_object=words)
        super().__init__([self])

    def encode(self, texts, show_progress_bar, device):
        read = [text.split()[: self.max_seq_length] for text in texts]
        return np.array([[words.count("good") / max(1, len(words)), words.count("query:")] for words in read])


@pytest.fixture(autouse=True)
def counting_model(monkeypatch):
    monkeypatch.setattr(sentences, "load_sentence_model", lambda name: CountingModel())


def test_a_long_text_is_pooled_over_its_parts():
    texts = ["good", "", "poor " * 40 + "good " * 40, "poor"]
    np.testing.assert_allclose(sentences.embed_texts("m", texts)[:, 0], [1, 0, 0.5, 0], atol=0.01)
    assert sentences.embed_texts("m", texts, most_parts=1)[:, 0].tolist() == [1, 0, 0, 0]


def test_e5_gets_its_prompt():
    names = (
        "intfloat/e5-small-v2",
        "intfloat/multilingual-e5-base",
        "sentence-transformers/all-MiniLM-L6-v2",
    )
    prompts = [Sentences.fit(name, ["note"]).prompt for name in names]
    assert [sentences.embed_texts("m", ["good"], prompt)[0, 1] for prompt in prompts] == [1, 1, 0]


def test_a_folders_model_is_known_by_its_files(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"old")
    before = Sentences.fit(str(tmp_path), ["text"])
    (tmp_path / "model.safetensors").write_bytes(b"newer")
    assert Sentences.fit(str(tmp_path), ["text"]).to_json() != before.to_json()
    with pytest.raises(InputError, match="has changed since the training"):
        before.apply(Raw(tmp_path))
