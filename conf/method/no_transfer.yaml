# @package method
name: no_transfer
revision: 1
uses: [target, target_labels]
mixed_precision: false
steps: 0
needs_labels: true
system:
  _target_: shiftlab.systems.no_transfer.NoTransfer
  features: ${recipe.student_features}
  cost: 1.0
datamodule:
  batches:
    labeled: {pools: [labeled], rows: all}
