# The two sets are close, so a short schedule is enough.
defaults:
  - images_quick
  - _self_

steps: 15
iterations: 80
final_steps: 2
