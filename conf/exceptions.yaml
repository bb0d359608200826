# Where a method or a family departs from the shared recipe. Each entry is the config recipe/<its name>,
# which a method's file or config.yaml takes up if it exists; see docs/architecture.md.

atda/for/fontdigits_svhn_quick:
  # With the shared recipe, a fifth of the pseudo-labels are wrong and stay so.
  threshold: 0.995
  balanced: false
  statistics_rows: 0
  encoder:
    input_dropout: 0.2
    dropout: 0.3
  target_head:
    dropout: 0.8

ablated/mnist_mnistm_quick_no_bn: &mnistm_no_bn
  # Without batch normalisation, the shared rate is too high. These were chosen on validation rows.
  encoder: {standard_images: true}
  optimizer: {lr: 0.005}
  target_head: {dropout: 0.5}
  threshold: 0.95
  first_candidates: 10000
  pretrain_unlabeled_rows: 0
  target_head_rows: 64
  steps: 14
  iterations: 150
  final_steps: 1
ablated/mnist_mnistm_built_quick_no_bn: *mnistm_no_bn
ablated/svhn_mnist_quick_no_bn: &svhn_no_bn
  # SVHN's contrast is so low that, without either normalisation, ATDA never starts to learn.
  encoder: {standard_images: true}
ablated/fontdigits_svhn_quick_no_bn: *svhn_no_bn
ablated/mnist_svhn_quick_no_bn: *svhn_no_bn

baselines/mnist_mnistm_quick: &baselines_mnistm
  # The best of 18 trials for each method; see docs/baselines.md.
  encoder:
    standard_images: true
    input_dropout: 0.0
  # ATDA's optimiser and its schedule.
  baseline:
    optimizer: atda
    decay_power: 0
    final_drop: &final_drop
      _target_: shiftlab.callbacks.learning_rate.LearningRateDrop
      final_steps: ${recipe.final_steps}
      factor: ${recipe.final_factor}
  mmd: {weight: 2.0, on_encoder: true, scaled_kernels: true}
  dsn: {similarity: 4.0, reconstruction: 0.1}
  knn_ad: {least_share: 1.0, margin: 1.0, source_anchors: true, target_dropout: 0.5}
baselines/mnist_mnistm_built_quick: *baselines_mnistm

dann/counts_quick:
  baseline:
    mixed_batches: true

drcn/images_paper:
  # The authors' widths, with the Adam of their code.
  encoder:
    convolutions: [100, 150, 200]
    kernels: [5, 5, 3]
    pools: [2, 2, 1]
    padded: true
    units: [1024, 1024]
  labeler_head:
    units: []
  baseline:
    optimizer: adam
    lr: 0.0003
    decay_power: 0

drcn/images_quick:
  # With Adam, validation accuracy on SVHN to MNIST is 21 points lower.
  baseline:
    optimizer: atda

drcn/for/svhn_mnist_quick:
  # With the authors' geometric augmentation. It rebuilds half as many images, and so affords more updates.
  encoder: {standard_images: true}
  baseline: {decay_power: 0, target_rows: 32, final_drop: *final_drop}
  drcn: {corruption: 0.4}
  iterations: ${oc.select:recipe.same_iterations,120}
  regularizers:
    _target_: shiftlab.callbacks.regularizers.Regularizers
    augmentation: {_target_: shiftlab.models.augmentation.Augmentation, warp: 0.8}
    label_smoothing: 0.0

dsn/for/svhn_mnist_quick:
  encoder: {standard_images: true}
  dsn: {similarity: 2.0, difference: 0.01}

dsn/images_paper:
  pretrain_iterations: 10000 # the warm-up

knn_ad/for/mnist_mnistm_quick: &knn_ad_mnistm
  encoder: {standard_images: false}
  baseline: {mixed_batches: true}
knn_ad/for/mnist_mnistm_built_quick: *knn_ad_mnistm

knn_ad/for/svhn_mnist_quick:
  encoder: {standard_images: true}
  knn_ad: {margin: 1.0, source_anchors: true}

mmd/for/svhn_mnist_quick:
  encoder: {standard_images: true}
  baseline:
    optimizer: atda
    decay_power: 0
    final_drop: *final_drop
  mmd: {weight: 2.0, scaled_kernels: true}

vfae/counts_paper:
  encoder:
    units: [500]
    activation: relu
    log_counts: true
  baseline:
    optimizer: adam
    lr: 0.001
    decay_power: 0

vfae/counts_quick:
  encoder:
    units: [100]
    activation: relu
  baseline:
    optimizer: adam
    lr: 0.003
  vfae:
    second_units: [50]

later/mnist_usps_quick: &later_usps
  # For the methods that came after ATDA, between MNIST and USPS, whose digits differ mostly in size.
  encoder: {input_dropout: 0.0}
  labeler_head: {dropout: 0.1}
  regularizers:
    _target_: shiftlab.callbacks.regularizers.Regularizers
    augmentation: {_target_: shiftlab.models.augmentation.Augmentation, warp: 0.8}
    label_smoothing: 0.1
  cdan: {weight: 0.1} # at 1, it forces the source's class shares on USPS
later/usps_mnist_quick: *later_usps

shot/for/mnist_usps_quick:
  steps: 30

# The Transfer Learning Library's own settings for each method on Office-31; see docs/finetuning.md.
source_only/photos_paper:
  encoder: {units: []}
  optimizer: {lr: 0.001, weight_decay: 0.0005}
  pretrain_iterations: 500
  steps: 4
  iterations: 500
  lent:
    decay: {_target_: shiftlab.callbacks.learning_rate.InverseDecay, pace: 0.75}

mcc/photos_paper:
  encoder: {units: [1024]}
  optimizer: {lr: 0.005}
  labeler_rows: 36
  pretrain_iterations: 1 # its penalty waits for step 1, and the library's acts from the start
  steps: 20
  iterations: 500

fixmatch/photos_paper:
  optimizer: {lr: 0.001}
  baseline: {mixed_batches: false, target_rows: 96}
  fixmatch:
    threshold: 0.9
    weak: {_target_: shiftlab.models.augmentation.PhotoAugmentation, crop: 0.5, mirror: "${assume.mirror}"}
    strong: {crop: 0.5}

exceptions/mnist_mnistm_plus: &plus_mnistm
  # The family keeps one network and one schedule, whatever the baselines' tuning prefers.
  encoder: {standard_images: true}
  baseline: {final_drop: null}
exceptions/mnist_mnistm_built_plus: *plus_mnistm

exceptions/svhn_mnist_plus:
  # The family's comparison gives the methods their default weights.
  baseline: {final_drop: null}
  mmd: {weight: 0.25, scaled_kernels: false}
  knn_ad: {margin: 0.5, source_anchors: false}

exceptions/printed_handwritten_plus:
  # The recipe for all images, cut down to fit make run and tuned for 8 x 8 pixels.
  defaults:
    - /recipe/plus/images@_here_
    - _self_
  mixed_precision: false
  encoder:
    convolutions: [32, 32, 64]
    kernels: [3, 3, 3]
    strides: [1]
    pools: [1, 2, 1]
    global_pool: false
  optimizer: {lr: 0.012}
  augmentation: {warp: 1.1}
  clean_share: 0.0
  statistics_depth: null
  pretrain_iterations: 80
  steps: 20
  iterations: 10
  selector: {first_share: 0.2, align_from: 0.0, tolerance: 10.0}
