# Targets unlike the paper's: uneven classes, and 100 uneven labels among very many unlabelled rows.
name: gdsda_stress
grids:
  - - scenario=office_dslr_amazon,office_webcam_amazon
    - scenario.unlabeled_per_class=20
    - scenario.imbalance=10
    - method=teacher_only,gdsda,gdsda_plus
    - seed=range(10)
  - - scenario=office_dslr_amazon
    - scenario.shots=0
    - scenario.labeled_rows=100
    - scenario.missing_classes=6
    - scenario.unlabeled_per_class=null
    - method=teacher_only,no_transfer,gdsda,gdsda_plus
    - seed=range(10)
  - - scenario=usps_mnist
    - scenario.labeled_rows=100
    - scenario.missing_classes=2
    - scenario.target_rows=49900
    - method=teacher_only,no_transfer,gdsda,gdsda_plus
    - seed=range(10)
