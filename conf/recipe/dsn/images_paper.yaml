pretrain_iterations: 10000 # the warm-up
