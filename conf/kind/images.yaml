# @package scenario
kind: images
