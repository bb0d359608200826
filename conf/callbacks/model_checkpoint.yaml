model_checkpoint:
  _target_: lightning.pytorch.callbacks.ModelCheckpoint
  monitor: source_validation_accuracy
  mode: max
  save_top_k: 1
  save_last: false
