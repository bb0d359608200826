# scenario=officehome_<source>_<target>
domains: {art: Art, clipart: Clipart, product: Product, real: Real World}

config:
  defaults:
    - shared/photos
    - _self_
    - override /kind: photos
  scenario:
    target: {_target_: shiftlab.datamodules.readers.photos.OfficeHome, domain: "${scenario.target_domain}"}
