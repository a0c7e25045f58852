# MobileNetV3 tags a photo, and asks SigLIP 2 when in doubt. Search uses both, and takes words.
# docs/configuration.md has every key.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - {backbone: siglip2-base, size: 160, int8: true}
      - {backbone: mobilenet-v3, layout: true}
    ensemble:
      candidates: [members, blend]
      ask_first: mobilenet-v3
    outfits: true
