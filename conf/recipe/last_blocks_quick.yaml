# Fine-tuning on a CPU, with one recipe for every method. It was chosen on Office-31, amazon to dslr.
defaults:
  - base
  - plus/base@_here_
  - _self_

mixed_precision: true
backbone: timm/resnet50.tv_in1k
image_size: 224
batch_norm: true
encoder:
  backbone: ${scenario.backbone}
  last_blocks: 1
  units: [256]
optimizer:
  _target_: shiftlab.models.pretrained.finetuning.optimizer
  _partial_: true
  name: adamw
  lr: 0.002
  backbone_share: 0.02
  weight_decay: 0.01
pretrain_iterations: 50
steps: 8
iterations: 100
labeler_rows: 32
target_head_rows: 32
averaging: 0.8
statistics_rows: 256
balanced: true
