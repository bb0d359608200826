"""A trained model as versioned JSON plus safetensors. Nothing is unpickled, and Lightning is not needed."""

from shiftlab.saved_model.model import SavedModel
from shiftlab.saved_model.storage import load_model, model_folder, save_model

__all__ = ["SavedModel", "load_model", "model_folder", "save_model"]
