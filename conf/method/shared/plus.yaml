# What atda_plus shares with its baseline.
system:
  augmentation: ${recipe.augmentation}
  label_smoothing: ${recipe.label_smoothing}
callbacks:
  learning_rate:
    _target_: shiftlab.callbacks.learning_rate.LinearDecay
    share: ${recipe.decay_share}
  averaging:
    _target_: shiftlab.callbacks.weight_averaging.WeightAveraging
    decay: ${recipe.averaging}
