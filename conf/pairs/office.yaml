# scenario=office_<source>_<target>: GDSDA's protocol, on a frozen backbone's features.
domains: {amazon: amazon, dslr: dslr, webcam: webcam}

config:
  defaults:
    - override /kind: features
  assume: {even_classes: true} # as the protocol draws them
  scenario:
    backbone: timm/resnet50.a1_in1k
    sources:
      - _target_: shiftlab.datamodules.readers.office.Office31
        camera: ${scenario.source_domain}
        backbone: {_target_: shiftlab.models.pretrained.backbones.Backbone, name: "${scenario.backbone}"}
    target:
      _target_: shiftlab.datamodules.readers.office.Office31
      camera: ${scenario.target_domain}
      backbone: {_target_: shiftlab.models.pretrained.backbones.Backbone, name: "${scenario.backbone}"}
    shots: 1
    unlabeled_per_class: 10

by_target: # their classes are small
  dslr: {unlabeled_share: 0.5}
  webcam: {unlabeled_share: 0.5}
