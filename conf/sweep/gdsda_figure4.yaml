# Two sources beside each one alone.
name: gdsda_figure4
grids:
  - - scenario=office_dslr_amazon,office_webcam_amazon
    - scenario.shots=1,2
    - scenario.unlabeled_per_class=10,15,20
    - method=teacher_only,gdsda
    - seed=range(10)
  - - scenario=office_multi_amazon
    - scenario.shots=1,2
    - scenario.unlabeled_per_class=10,15,20
    - method=gdsda,gdsda_grid,gdsda_plus
    - seed=range(10)
