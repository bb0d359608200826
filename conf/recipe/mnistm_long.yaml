# With the authors' small scales, much dropout and few candidates at first, wrong pseudo-labels can be unlearnt.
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
first_candidates: 1500
growth_steps: 120
steps: 200
iterations: 110
final_steps: 6
