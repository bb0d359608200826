defaults:
  - /recipe/plus/base@_here_
  - _self_

backbone: timm/resnet18.a1_in1k
image_size: 112
mixed_precision: true
batch_norm: true
encoder:
  backbone: ${scenario.backbone}
  units: [256]
optimizer:
  _target_: shiftlab.models.finetuning.optimizer
  name: adamw
  lr: 0.002
  backbone_share: 0.1
  weight_decay: 0.01
augmentation:
  _target_: shiftlab.models.augmentation.PhotoAugmentation
  crop: 0.6
  color: 1.0
  erase: 1.0
  mirror: ${assume.mirror}
label_smoothing: 0.1
pretrain_iterations: 60
steps: 20
iterations: 20
labeler_rows: 32
target_head_rows: 32
labeled_rows: 8
averaging: 0.9
statistics_rows: 256
most_candidates: 2000
