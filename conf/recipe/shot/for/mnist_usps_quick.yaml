# Its source model must be well trained, since it never sees the source again.
pretrain_iterations: 1200
steps: 30
