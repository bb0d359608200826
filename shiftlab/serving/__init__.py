"""Using a saved model: prediction files and ONNX."""
