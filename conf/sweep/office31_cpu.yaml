# Office-31 on a CPU: ResNet-50's last block learns, and the output of the others is computed once.
name: office31_cpu
grids:
  - - scenario=office31_amazon_webcam,office31_dslr_amazon,office31_dslr_webcam,office31_webcam_amazon,office31_webcam_dslr
    - kind=last_blocks
    - method=source_only,mcc
  # These validation rows chose the settings, so they are kept out of the test.
  - [scenario=office31_amazon_dslr, scenario.validation_rows=200, kind=last_blocks, "method=source_only,mcc"]
