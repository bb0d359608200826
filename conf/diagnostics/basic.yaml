# Only these callbacks are offered the split, which holds the hidden labels.
evaluation:
  _target_: shiftlab.callbacks.evaluation.Evaluation
