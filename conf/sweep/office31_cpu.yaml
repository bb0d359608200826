# Two pairs of Office-31 on a CPU: ResNet-50's last stages, for a few passes.
name: office31_cpu
grids:
  - - scenario=office31_amazon_webcam
    - &methods method=source_only,mcc,shot,atda_plus
    - &backbone recipe.backbone=timm/resnet50.a1_in1k
    - &frozen recipe.encoder.frozen_share=0.7
    - &rate recipe.optimizer.backbone_share=0.1
    - &color recipe.augmentation.color=0
    - &erase recipe.augmentation.erase=0
    - &even assume.even_classes=true
    - &steps recipe.steps=6
    - &candidates recipe.most_candidates=1000
  # These validation rows chose the settings, so they are kept out of the test.
  - [scenario=office31_amazon_dslr, scenario.validation_rows=200, *methods, *backbone, *frozen, *rate, *color, *erase, *even, *steps, *candidates]
