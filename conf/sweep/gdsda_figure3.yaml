# One source, one labelled row a class.
name: gdsda_figure3
grids:
  - - scenario=office_dslr_amazon,office_webcam_amazon
    - scenario.unlabeled_per_class=10,15,20
    - method=teacher_only,no_transfer,gdsda,gdsda_grid,gdsda_plus
    - seed=range(10)
