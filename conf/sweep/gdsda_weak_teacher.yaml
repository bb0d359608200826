# Figure 3 with a teacher about as weak as the paper's: a small network, on images of half its size.
name: gdsda_weak_teacher
grids:
  - - scenario=office_dslr_amazon,office_webcam_amazon
    - scenario.backbone=timm/resnet18.a1_in1k
    - +scenario.sources.0.backbone.size=112
    - +scenario.target.backbone.size=112
    - scenario.unlabeled_per_class=10,20
    - method=teacher_only,no_transfer,gdsda,gdsda_grid,gdsda_plus
    - seed=range(10)
