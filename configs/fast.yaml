# MobileNetV3 alone: several times as many photos a second in training, for a few points of accuracy.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - {backbone: mobilenet-v3, layout: true}
