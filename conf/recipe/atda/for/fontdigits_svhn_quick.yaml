# With the shared recipe, a fifth of the pseudo-labels are wrong and stay so.
threshold: 0.995
balanced: false
statistics_rows: 0
encoder:
  input_dropout: 0.2
  dropout: 0.3
target_head:
  dropout: 0.8
