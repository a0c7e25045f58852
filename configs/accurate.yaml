# SigLIP 2 at its full size, with DINOv2-small and MobileNetV3, all on every photo.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - {backbone: siglip2-base, int8: true}
      - {backbone: dinov2-small, int8: true}
      - {backbone: mobilenet-v3, layout: true}
    ensemble:
      candidates: [members, blend]
    search:
      members: [siglip2-base, mobilenet-v3]
    outfits: true
