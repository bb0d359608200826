# shared/two_domains brings what dann has: the network, batches, pre-training, schedule and target statistics.
defaults: [shared/two_domains@_here_, _self_]
name: entropy
revision: 2
uses: [source, target]
system:
  _target_: entropy.EntropyMinimization
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  weight: 0.1
logs: # its panels on the dashboard
  Training: [loss, source_loss, entropy_loss]
