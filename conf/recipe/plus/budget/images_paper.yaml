# For a GPU: about three times as wide and nine times as long. It has not been tuned.
encoder:
  convolutions: [96, 128, 256, 256]
  units: [256]
pretrain_iterations: 3000
steps: 100
iterations: 250
most_candidates: 20000
statistics_rows: 2000
