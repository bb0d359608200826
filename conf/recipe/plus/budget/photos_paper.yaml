# The Transfer Learning Library's protocol, for a GPU. It has not been run; docs/finetuning.md has the departures.
backbone: timm/resnet50.tv_in1k
image_size: 224
optimizer: {name: sgd, lr: 0.01, backbone_share: 0.1, weight_decay: 0.001}
augmentation: {crop: 0.92, color: 0.0, erase: 0.0, outline: false}
fixmatch:
  strong: {_target_: shiftlab.models.augmentation.PhotoAugmentation, crop: 0.6, color: 1.0, erase: 1.0, mirror: "${assume.mirror}"}
baseline: {mixed_batches: true, decay_power: 0.75}
dann: {domain_units: [1024, 1024]}
cdan: {domain_units: [1024, 1024], entropy_weights: false}
lent: {decay: null, averaging: null}
label_smoothing: 0.0
pretrain_iterations: 1000
steps: 19
iterations: 1000
statistics_rows: 0
most_candidates: 20000
