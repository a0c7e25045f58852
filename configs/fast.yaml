# MobileNetV3 alone: about ten times as many photos a second, for a few points of accuracy.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - backbone: mobilenet-v3
