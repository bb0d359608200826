# @package method
# The labelled upper bound: source_only on the target's training rows, without the validation rows.
defaults:
  - source_only
  - _self_

name: target_only
revision: 1
uses: [target]
oracle: target_labels
datamodule:
  batches:
    labeled: {pools: [oracle]}
