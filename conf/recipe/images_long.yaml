# More steps, since longer ones did no better on validation.
defaults:
  - images_quick
  - _self_

steps: 100
final_steps: 10
threshold: 0.9 # the paper's; a higher one keeps the hard digits out
