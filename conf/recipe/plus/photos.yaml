defaults:
  - /recipe/plus/base@_here_
  - _self_

backbone: timm/resnet18.a1_in1k
image_size: 160
mixed_precision: true
batch_norm: true
encoder:
  backbone: ${scenario.backbone}
  frozen_share: 0.0
  units: [256]
optimizer:
  _target_: shiftlab.models.pretrained.finetuning.optimizer
  name: adamw
  lr: 0.002
  backbone_share: 0.5
  weight_decay: 0.01
augmentation:
  _target_: shiftlab.models.augmentation.PhotoAugmentation
  crop: 0.6
  color: 1.0
  erase: 1.0
  mirror: ${assume.mirror}
  outline: ${assume.outline}
label_smoothing: 0.1
pretrain_iterations: 36
steps: 12
iterations: 16
labeler_rows: 32
target_head_rows: 32
labeled_rows: 8
averaging: 0.8
statistics_rows: 256
most_candidates: 2000
selector: {align_from: 0.0, tolerance: 10.0, reach: 0.75}
