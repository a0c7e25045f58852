# The default's members and SigLIP 2 at its full size, all on every photo.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - {backbone: siglip2-base, size: 160, int8: true}
      - {name: siglip2-224, backbone: siglip2-base, int8: true}
      - {backbone: mobilenet-v3, layout: true}
    ensemble:
      candidates: [members, blend]
    search:
      members: [siglip2-base, mobilenet-v3]
    outfits: true
