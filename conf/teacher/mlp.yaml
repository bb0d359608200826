# The teacher that `teachers=[sources]` trains on each source. The paper gives no size or schedule.
seed: 0
system:
  _target_: shiftlab.systems.supervised.Supervised
  encoder: ${recipe.student_features}
  head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units: [512]
    dropout: 0.5
  optimizer:
    _target_: torch.optim.Adam
    _partial_: true
    lr: 0.001
    weight_decay: 0.00003
    fused: true
datamodule:
  _target_: shiftlab.datamodules.in_memory.InMemoryDataModule
  iterations: 1000
  batches:
    labeled: {pools: [source], rows: 64}
