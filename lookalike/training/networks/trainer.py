"""Training networks on one catalog's pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import keras
import numpy as np

from lookalike.catalog.catalog import Examples
from lookalike.config import MemberConfig
from lookalike.config.backbones import BACKBONES, Scratch
from lookalike.embedding.backbones.blocks import Blocks
from lookalike.embedding.backbones.network import Network
from lookalike.embedding.cache import allocate
from lookalike.embedding.export import fastest_forward, sees_gpu
from lookalike.embedding.graph import Forward, precision
from lookalike.embedding.preparation import NETWORK_VERSION, network_spec
from lookalike.embedding.spec import NetworkSpec
from lookalike.evaluation.metrics import History
from lookalike.models.heads import DenseHead, Standardiser
from lookalike.photos.decode import DECODER_VERSION
from lookalike.storage.fingerprints import content_digest, fingerprint
from lookalike.storage.store import Store
from lookalike.storage.stored import Array, Content
from lookalike.training.heads.dense import numpy_layers
from lookalike.training.heads.task import Task
from lookalike.training.networks.augmentation import augment
from lookalike.training.networks.checkpoint import Checkpoint
from lookalike.training.networks.loop import Dataset, fit_model, seed_keras


@dataclass(frozen=True)
class Trained:
    """The network ends at its last hidden layer; the layer of class scores is the head."""

    network: Network
    head: DenseHead
    history: History


class Stem:
    """The frozen part of a network. An unchanged photo goes through it once, when first needed."""

    def __init__(self, forward: Forward, pixels: Array) -> None:
        self.forward, self._pixels = forward, pixels
        self._outputs = allocate(len(pixels), forward(pixels[:1]))
        self._known = np.zeros(len(pixels), bool)

    def __getitem__(self, rows: Array) -> Array:
        if len(new := rows[~self._known[rows]]):
            self._outputs[new], self._known[new] = self.forward(self._pixels[new]), True
        return self._outputs[rows]


class Trainer:
    """One member's trials and folds share a trainer, and so the work of the frozen stem."""

    def __init__(self, task: Task, examples: Examples, start: Content, store: Store) -> None:
        self._task, self._examples, self._start, self._store = task, examples, start, store
        self._stem: Stem | None = None

    def train(
        self,
        member: MemberConfig,
        title: str,
        withheld_fold: int | None = None,
        watch: Callable[[History], None] = lambda history: None,
    ) -> Trained:
        spec, task = network_spec(member), self._task
        seed_keras(task.seed)
        network = Network.build(spec)
        if self._start:
            network.load(self._start, "body")
        # On a CPU, XLA nearly halves a ViT's time, which bf16 doesn't shorten, and doubles a CNN's.
        xla = member.backbone == "vit"
        in_bf16 = precision() == "bf16" and not (xla or sees_gpu())
        student = network.in_bf16() if in_bf16 else network
        pretrained = bool(self._start) or not isinstance(BACKBONES[member.backbone], Scratch)
        if pretrained:
            _freeze_batch_statistics(student.body)

        if self._stem is None and (frozen := _cut(network, member)[0]) is not None:
            self._stem = Stem(fastest_forward(frozen), task.features)
        top = _cut(student, member)[1]
        # From zero, the new layer sends no noise into pretrained blocks while it finds its feet.
        first_weights = "zeros" if pretrained and member.unfreeze else "glorot_uniform"
        last = keras.layers.Dense(task.classes, kernel_initializer=first_weights)
        model = keras.Sequential([keras.Input(top.input_shape[1:]), top, student.hidden, last])

        usable, validation = task.folds != withheld_fold, self._examples.validation
        dataset = Dataset(
            lambda rows, random: self._inputs(member, rows, random),
            task.labels,
            np.flatnonzero(usable & ~validation),
            np.flatnonzero(usable & validation),
        )
        checkpoint = Checkpoint(self._store, self._key(member, spec, dataset))
        slow = top.trainable_variables if pretrained else []
        history = fit_model(
            model, dataset, member.training, task.seed, title, slow, checkpoint, watch, xla
        )
        network.load(student.dump(), "body", "hidden")
        unchanged = Standardiser(mean=np.float32(0), spread=np.float32(1))
        head = DenseHead(standardise=unchanged, layers=numpy_layers(model))
        return Trained(network, head, history)

    def _inputs(
        self, member: MemberConfig, rows: Array, random: np.random.Generator | None
    ) -> Array:
        pixels = self._task.features
        if random and member.augmentation:
            varied = augment(pixels[rows], member.augmentation, random)
            return self._stem.forward(varied) if self._stem else varied
        return self._stem[rows] if self._stem else pixels[rows]

    def _key(self, member: MemberConfig, spec: NetworkSpec, dataset: Dataset) -> str:
        no_effect = {"name", "trials", "cross_validate", "mirror", "weights", "start_from"}
        return fingerprint(
            (NETWORK_VERSION, DECODER_VERSION, spec.weights_digest, content_digest(self._start)),
            member.model_dump(exclude=no_effect),
            [photo.digest for photo in self._examples.photos],
            [part.tolist() for part in (dataset.labels, dataset.training, dataset.validation)],
            (self._task.classes, self._task.seed),
        )


def _cut(network: Network, member: MemberConfig) -> tuple[keras.Model | None, keras.Model]:
    """The frozen stem, if there is one, and the part that trains. The first takes pixels."""
    unfreeze = member.unfreeze
    if unfreeze == 0:
        features = keras.Input(network.body.output_shape[1:])
        return network.from_pixels(network.body), keras.Model(
            features, keras.layers.Identity()(features)
        )
    if unfreeze == "all" or unfreeze >= len(blocks := Blocks(network.body)):
        return None, network.from_pixels(network.body)
    frozen, top = blocks.cut_below(unfreeze)
    return network.from_pixels(frozen), top


def _freeze_batch_statistics(body: keras.Model) -> None:
    """Batches of a few fashion photos would spoil statistics gathered on far more."""
    for layer in body._flatten_layers():
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.trainable = False
