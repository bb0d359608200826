baseline:
  mixed_batches: true
