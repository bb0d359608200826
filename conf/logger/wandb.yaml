# It writes to the run that the `wandb` settings describe.
wandb:
  _target_: lightning.pytorch.loggers.WandbLogger
  prefix: trainer
