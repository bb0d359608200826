# All of Office-31 on the frozen models of `shiftlab adapt`. Each method has its usual recipe for dense features.
name: office31_frozen
grids:
  - - scenario=glob(office31_*)
    - kind=features
    - scenario.backbone=google/siglip-base-patch16-224+facebook/dinov2-small
    - method=source_only,mcc,shot,atda,atda_plus,committee
    - seed=range(3)
