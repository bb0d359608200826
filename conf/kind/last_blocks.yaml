# @package scenario
# Images as a frozen ResNet hands them to its last blocks. To a method they are features.
kind: features
