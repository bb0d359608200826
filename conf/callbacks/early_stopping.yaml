early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping
  monitor: source_validation_accuracy
  mode: max
  patience: 3
  min_delta: 0.0
