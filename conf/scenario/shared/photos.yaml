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
  target:
    kind: ${scenario.kind}
    backbone: ${scenario.backbone}
    image_size: ${scenario.image_size}

assume: {mirror: true}
