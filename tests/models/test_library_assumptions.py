"""What shiftlab takes for granted about the libraries that load pretrained models."""

import numpy as np
import pytest
import torch
import transformers

from shiftlab.models.libraries import LibraryError
from shiftlab.models.pretrained import hub, sentences
from shiftlab.models.pretrained.backbones import Backbone, own_interpolation
from tests.made_up_models import write_sentence_model


def test_any_error_of_a_download_names_the_model():
    class ProxyError(Exception):
        pass

    with pytest.raises(LibraryError, match=r"The backbone x.*407"), hub.loading("The backbone x", None):
        raise ProxyError("407 Proxy Authentication Required")


def test_a_text_model_that_was_stored_in_half_precision_computes_in_full(tmp_path):
    write_sentence_model(tmp_path)
    transformers.AutoModel.from_pretrained(tmp_path).half().save_pretrained(tmp_path)
    model = sentences._load.__wrapped__(str(tmp_path), None, False, None)
    assert {each.dtype for each in model.parameters()} == {torch.float32}
    assert model.encode(["a good day"]).dtype == np.float32


def test_siglip_2_gets_its_own_resizing_and_its_flexible_form_is_refused():
    assert own_interpolation("google/siglip2-base-patch16-224") == "bilinear"
    assert own_interpolation("google/siglip-base-patch16-224") is None
    with pytest.raises(ValueError, match="takes photos of any shape"):
        Backbone("google/siglip2-base-patch16-naflex")
