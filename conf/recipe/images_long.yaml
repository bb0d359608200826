defaults:
  - images_quick
  - _self_

iterations: 700
most_candidates: 20000
threshold: 0.9 # the paper's; a higher one keeps the hard digits out
