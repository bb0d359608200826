# @package _global_
# A pair of photo domains. The whole target is seen without its labels, and then scored.
# kind=features freezes the backbone, and kind=last_blocks all but its end.
scenario:
  backbone: ${oc.select:recipe.backbone,timm/resnet18.a1_in1k}
  image_size: ${oc.select:recipe.image_size,224}
  sources:
    - _target_: ${scenario.target._target_}
      domain: ${scenario.source_domain}
      kind: ${scenario.kind}
      backbone: ${scenario.backbone}
      image_size: ${scenario.image_size}
      last_blocks: ${scenario.target.last_blocks}
  target:
    kind: ${scenario.kind}
    backbone: ${scenario.backbone}
    image_size: ${scenario.image_size}
    last_blocks: ${oc.select:recipe.encoder.last_blocks,0}

assume: {mirror: true}
