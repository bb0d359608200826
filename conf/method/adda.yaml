# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: adda
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.adda.ADDA
  head: ${recipe.labeler_head}
  domain_units: ${recipe.adda.domain_units}
  adversarial_optimizer: {_target_: torch.optim.Adam, _partial_: true, lr: "${recipe.adda.lr}", betas: [0.5, 0.999]}
datamodule:
  # The classifier learns in step 0 alone, so that step is as long as the whole of source_only's training.
  pretrain_steps: ${recipe.steps}
logs:
  Aligning the domains: [domain_loss]
