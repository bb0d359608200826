# scenario=office31_<source>_<target>
domains: {amazon: amazon, dslr: dslr, webcam: webcam}

config:
  defaults:
    - shared/photos
    - _self_
    - override /kind: photos
  scenario:
    target: {_target_: shiftlab.datamodules.readers.photos.OfficePhotos, domain: "${scenario.target_domain}"}
