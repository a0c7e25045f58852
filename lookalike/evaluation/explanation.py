"""Grad-CAM: where in a photo a member sees a class."""

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from keras import ops
from matplotlib import colormaps
from PIL import Image, ImageOps
from scipy.ndimage import median_filter

from lookalike.embedding.backbones.blocks import Blocks
from lookalike.embedding.backbones.network import Network
from lookalike.errors import LookalikeError, PhotoError
from lookalike.models.classifier import Classifier
from lookalike.models.member import Member
from lookalike.photos.decode import square
from lookalike.release.answers import Failure
from lookalike.release.query import Query
from lookalike.release.shop import Shop
from lookalike.storage.stored import Array, Content

PICTURE_SIDE = 448
# In its top blocks, SigLIP gathers what it knows of the whole photo in a few background tokens.
REGISTER_BLOCKS = 9


class GradCam:
    """The gradient flows back through the member's own head, whichever kind that is."""

    def __init__(self, member: Member, trained: Content) -> None:
        if member.head is None or member.encoder.spec is None:
            raise LookalikeError(f"{member.name} has no head, so it sees no label to explain.")
        self._member, self._size = member, member.encoder.size
        self._network = Network.build(member.encoder.spec, trained)
        blocks, self._has_registers = Blocks(self._network.body), _has_registers(member)
        cut = blocks.cut_below(REGISTER_BLOCKS) if self._has_registers else blocks.cut_at_last_map()
        self._front, self._back = cut

    def heat(self, images: Sequence[Image.Image], classes: Sequence[int] | Array) -> Array:
        """For each photo a coarse square map in 0..1, of the evidence for its class."""
        pixels = np.stack([square(image, self._size) for image in images]).astype(np.float32)
        activations = self._front(self._network.scale(pixels))
        with tf.GradientTape() as tape:
            tape.watch(activations)
            scores = self._member.scores(self._network.hidden(self._back(activations)), ops)
            # What raises every class alike is evidence for none.
            leads = scores - ops.mean(scores, axis=1, keepdims=True)
            chosen = tf.gather(leads, list(classes), batch_dims=1)
        values, slopes = (
            _places(activations.numpy()),
            _places(tape.gradient(chosen, activations).numpy()),
        )
        if activations.ndim == 4:
            # Under average pooling every place has the same gradient, and this is plain Grad-CAM.
            # A flattened map has one for each place, and their mean would light up the background.
            evidence = (values * slopes).sum(-1)
        else:
            # Attention spreads each thing over all tokens: only what sets one apart can place it.
            evidence = np.maximum((values - values.mean((1, 2), keepdims=True)) * slopes, 0).sum(-1)
        if self._has_registers:
            evidence = median_filter(evidence, (1, 3, 3), mode="mirror")
        # Heads centre their input, so the map's zero is arbitrary: its own mean stands in.
        evidence = np.maximum(evidence - evidence.mean((1, 2), keepdims=True), 0)
        return evidence / (evidence.max((1, 2), keepdims=True) + 1e-30)


class Explained(NamedTuple):
    picture: Image.Image
    member: str
    label: str


class Explainer:
    """Grad-CAM for the label that a release gives a photo."""

    def __init__(self, shop: Shop, member: str | None = None) -> None:
        classifier = shop.release.models.classifier
        if not classifier.classes:
            raise LookalikeError("This release has no classes, so there is no label to explain.")
        self._shop, self._classes = shop, classifier.classes
        self._member = classifier.member(member) if member else clearest_member(classifier)
        self._grad_cam = GradCam(self._member, shop.engine.graph(self._member.encoder).trained)

    def explain(self, query: Query) -> Explained:
        [answer] = self._shop.iter_tags([query])
        if isinstance(answer, Failure):
            raise PhotoError(f"{answer.photo}: {answer.error}")
        image, label = query.image(), str(answer.label)
        [heat] = self._grad_cam.heat([image], [self._classes.index(label)])
        return Explained(overlay(image, heat), self._member.name, label)


def clearest_member(classifier: Classifier) -> Member:
    """The best that votes, unless its maps are blurred by registers and another's are not."""
    headed = [member for member in classifier.members if member.head]
    voters = {member.name for member in classifier.voters}
    return max(headed, key=lambda m: (not _has_registers(m), m.name in voters, m.accuracy))


def _has_registers(member: Member) -> bool:
    return bool(member.encoder.spec and member.encoder.spec.backbone.startswith("siglip"))


def overlay(image: Image.Image, heat: Array) -> Image.Image:
    picture = ImageOps.contain(image, (PICTURE_SIDE, PICTURE_SIDE))
    coarse = Image.fromarray((255 * heat).astype(np.uint8))
    warmth = np.asarray(coarse.resize(picture.size, Image.Resampling.BICUBIC))
    colours = Image.fromarray(colormaps["turbo"](warmth, bytes=True)[..., :3])
    return Image.blend(picture, colours, 0.45)


def _places(values: Array) -> Array:
    """A transformer's tokens laid out as the square that they came from, less any class token."""
    if values.ndim == 4:
        return values
    side = isqrt(values.shape[1])
    return values[:, -side * side :].reshape(len(values), side, side, -1)
