# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/knn_ad/for@_global_.recipe: ${scenario}_${budget}
  - _self_

name: knn_ad
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.knn_ad.KnnAd
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  neighbors: ${recipe.knn_ad.neighbors}
  least_share: ${recipe.knn_ad.least_share}
  margin: ${recipe.knn_ad.margin}
  weight: ${recipe.knn_ad.weight}
  source_anchors: ${recipe.knn_ad.source_anchors}
  target_dropout: ${recipe.knn_ad.target_dropout}
  stored_rows: 1024
logs:
  Training: [loss, source_loss]
  Learning from the target: [triplet_loss, accepted_share]
