# @package scenario
# Images on which a pretrained network is fine-tuned. To a method they are images; only the recipe differs.
kind: images
