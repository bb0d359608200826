# About an hour on 2 cores. Where no recipe is named *_long, that of `quick` stands.
defaults:
  - quick
  - _self_

name: long
