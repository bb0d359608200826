"""A trained model as versioned JSON plus safetensors. Nothing is unpickled, and Lightning is not needed."""

from shiftlab.saved_model.model import SavedModel
from shiftlab.saved_model.storage import is_model, load_model, model_folder, save_model

__all__ = ["SavedModel", "is_model", "load_model", "model_folder", "save_model"]
