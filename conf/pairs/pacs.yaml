# scenario=pacs_<source>_<target>
domains: {art: art_painting, cartoon: cartoon, photo: photo, sketch: sketch}

config:
  defaults:
    - shared/photos
    - _self_
    - override /kind: photos
  scenario:
    target: {_target_: shiftlab.datamodules.readers.photos.Pacs, domain: "${scenario.target_domain}"}
    validation_rows: 280
  assume: {outline: true}
