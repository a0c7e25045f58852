"""All that it takes to build a network in Keras again, as a release keeps it."""

from lookalike.backbones.presets import Scaling
from lookalike.config import MemberConfig
from lookalike.stored import Stored


class Blueprint(Stored):
    member: MemberConfig
    scaling: Scaling
    weights_digest: str
