# With the authors' small scales and much dropout, early wrong pseudo-labels can be unlearnt.
defaults:
  - images_long
  - _self_

start: {_target_: shiftlab.models.initialization.TruncatedNormal, weights: null}
encoder:
  normalize_convolutions_last: true
  convolution_dropout: 0.5
fading: {_target_: shiftlab.callbacks.fading_dropout.FadingDropout, share: 0.45}
target_head_rows: 64
constraint_rows: 128
statistics_rows: 1000
most_candidates: 15000
steps: 70
iterations: 110
final_steps: 6
