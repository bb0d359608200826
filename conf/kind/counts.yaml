# @package scenario
kind: counts
