# Two pairs of Office-31 on a CPU: ResNet-50's last stage, for a few passes. Shaped on amazon to dslr.
name: office31_cpu
grids:
  - - scenario=office31_amazon_webcam,office31_dslr_amazon
    - method=source_only,mcc,shot,atda_plus
    - recipe.backbone=timm/resnet50.a1_in1k
    - recipe.encoder.frozen_share=0.7
    - recipe.optimizer.backbone_share=0.1
    - recipe.augmentation.color=0
    - recipe.augmentation.erase=0
    - recipe.steps=6
    - recipe.most_candidates=1000
