# For the methods that came after ATDA, between MNIST and USPS, whose digits differ mostly in size.
encoder: {input_dropout: 0.0}
labeler_head: {dropout: 0.1}
regularizers:
  _target_: shiftlab.callbacks.regularizers.Regularizers
  augmentation: {_target_: shiftlab.models.augmentation.Augmentation, warp: 0.8}
  label_smoothing: 0.1
cdan: {weight: 0.1} # at 1, it forces the source's class shares on USPS
