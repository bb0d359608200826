# @package _global_
# A pair of photo domains. The whole target is seen without its labels, and then scored.
# kind=features freezes the backbone.
scenario:
  backbone: ${oc.select:recipe.backbone,timm/resnet18.a1_in1k}
  image_size: ${oc.select:recipe.image_size,224}
  sources:
    - _target_: ${scenario.target._target_}
      domain: ${scenario.source_domain}
      kind: ${scenario.kind}
      backbone: ${scenario.backbone}
      image_size: ${scenario.image_size}
      embed: ${scenario.target.embed}
  target:
    kind: ${scenario.kind}
    backbone: ${scenario.backbone}
    image_size: ${scenario.image_size}
    embed: {_target_: shiftlab.models.pretrained.embed, _partial_: true}

assume: {mirror: true}
