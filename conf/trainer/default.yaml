# Arguments of Lightning's Trainer. null leaves one alone, and +trainer.NAME=VALUE adds any other.
accelerator: null # another name for `device`
precision: null # another name for `precision`
max_epochs: null # the pre-training and `recipe.steps` more
devices: null # a count, or a list of GPUs; more than one share each run
strategy: null # ddp
sync_batchnorm: null
gradient_clip_val: null
gradient_clip_algorithm: null
accumulate_grad_batches: null
limit_train_batches: null
check_val_every_n_epoch: null
deterministic: null
benchmark: null
detect_anomaly: null
fast_dev_run: null
profiler: null # simple, advanced or pytorch
log_every_n_steps: null
