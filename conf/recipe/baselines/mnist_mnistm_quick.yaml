# The best of 18 trials for each method; see docs/baselines.md.
encoder:
  standard_images: true
  input_dropout: 0.0
# ATDA's optimiser and its schedule.
baseline:
  optimizer: atda
  decay_power: 0
  final_drop:
    _target_: shiftlab.callbacks.learning_rate.LearningRateDrop
    final_steps: ${recipe.final_steps}
    factor: ${recipe.final_factor}
mmd: {weight: 2.0, on_encoder: true, scaled_kernels: true}
dsn: {similarity: 4.0, reconstruction: 0.1}
knn_ad: {least_share: 1.0, margin: 1.0, source_anchors: true, target_dropout: 0.5}
