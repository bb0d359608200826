"""Tiny models with random weights, in a Hugging Face cache under the names of the real ones."""

import json

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from shiftlab.data.steps.images import PHOTO_MODEL
from shiftlab.data.steps.text import ENGLISH_MODEL

WORDS = ["?", "a", "good", "bad", "red", "green", "blue", "old", "new", "day", "it", "was", "very"]
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
FIRST, SECOND = "1" * 40, "2" * 40


def snapshot(cache, name, revision):
    """Which becomes the newest."""
    root = cache / f"models--{name.replace('/', '--')}"
    (root / "refs").mkdir(parents=True, exist_ok=True)
    (root / "refs" / "main").write_text(revision)
    return root / "snapshots" / revision


def tokenizer():
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?", model_max_length=64)


def write_sentence_model(folder):
    config = transformers.BertConfig(vocab_size=len(WORDS), max_position_embeddings=64, **SIZES)
    transformers.BertModel(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    kinds = enumerate((("", "Transformer"), ("pooling", "Pooling")))
    modules = [
        {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for at, (path, kind) in kinds
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "pooling").mkdir()
    (folder / "pooling" / "config.json").write_text(json.dumps({"word_embedding_dimension": 16}))


def write_siglip(folder):
    marks = dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id"), 0)
    config = transformers.SiglipConfig(
        text_config=SIZES | marks | {"vocab_size": len(WORDS), "max_position_embeddings": 8},
        vision_config=SIZES | {"image_size": 224, "patch_size": 56},
    )
    transformers.SiglipModel(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)


def write_models(cache, revision):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(revision[0]))
        write_siglip(snapshot(cache, PHOTO_MODEL.split("+")[0], revision))
        for name in ENGLISH_MODEL.split("+"):
            write_sentence_model(snapshot(cache, name, revision))
