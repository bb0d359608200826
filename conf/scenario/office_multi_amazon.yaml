# @package _global_
defaults:
  - override /kind: features

assume: {even_classes: true} # as the protocol draws them
scenario:
  name: office_multi_amazon
  backbone: timm/resnet50.a1_in1k
  sources:
    - _target_: shiftlab.datamodules.readers.office.Office31
      camera: dslr
      backbone: {_target_: shiftlab.models.pretrained.backbones.Backbone, name: "${scenario.backbone}"}
    - _target_: shiftlab.datamodules.readers.office.Office31
      camera: webcam
      backbone: {_target_: shiftlab.models.pretrained.backbones.Backbone, name: "${scenario.backbone}"}
  target:
    _target_: shiftlab.datamodules.readers.office.Office31
    camera: amazon
    backbone: {_target_: shiftlab.models.pretrained.backbones.Backbone, name: "${scenario.backbone}"}
  shots: 1
  unlabeled_per_class: 10
