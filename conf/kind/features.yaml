# @package scenario
kind: features
