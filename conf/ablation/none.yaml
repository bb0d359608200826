name: none
setting: null
