# MobileNetV3 alone, at 160 pixels: many times the photos a second, for a few points of accuracy.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - {backbone: mobilenet-v3, layout: true, size: 160}
