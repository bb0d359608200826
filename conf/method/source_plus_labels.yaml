# @package method
# source_only, with a few labelled target rows added to each batch.
defaults:
  - source_only
  - _self_

name: source_plus_labels
revision: 1
uses: [source, target, target_labels]
needs_labels: true
datamodule:
  batches:
    more: {pools: [labeled], rows: 32}
