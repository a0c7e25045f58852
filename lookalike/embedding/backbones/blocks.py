"""Cutting a network in two. Where it can be cut is read from its graph, whatever the backbone."""

from dataclasses import dataclass
from typing import Any

import keras
from keras import KerasTensor as Tensor


@dataclass(frozen=True)
class _Call:
    operation: Any
    inputs: list[Tensor]
    output: Any


class Blocks:
    """A block is the least run of layers that holds a kernel and that nothing bypasses.

    That is one convolution of a VGG, one residual block of a ResNet, one layer of a transformer.
    """

    def __init__(self, body: keras.Model) -> None:
        calls: list[_Call] = []

        def record(operation: Any, *arguments: Any, **named: Any) -> Any:
            inputs = [t for t in keras.tree.flatten((arguments, named)) if isinstance(t, Tensor)]
            calls.append(_Call(operation, inputs, operation(*arguments, **named)))
            return calls[-1].output

        self._body = keras.models.clone_model(body, None, lambda same: same, record)
        last_use = {id(tensor): n for n, call in enumerate(calls) for tensor in call.inputs}
        self._gates: list[Tensor] = [self._body.inputs[0]]
        self._starts: list[Tensor] = []
        needed_until, holds_kernel = last_use[id(self._gates[0])], False
        for position, call in enumerate(calls):
            holds_kernel |= any(len(w.shape) > 1 for w in getattr(call.operation, "weights", ()))
            if needed_until <= position:
                if holds_kernel:
                    self._starts.append(self._gates[-1])
                self._gates.append(call.output)
                holds_kernel = False
            needed_until = max(needed_until, last_use.get(id(call.output), position))

    def __len__(self) -> int:
        return len(self._starts)

    def cut_below(self, top_blocks: int) -> tuple[keras.Model, keras.Model]:
        return self._cut(self._starts[-top_blocks])

    def cut_at_last_map(self) -> tuple[keras.Model, keras.Model]:
        """At a CNN's last feature map, or at the tokens that enter a transformer's last block.

        Those that leave it would not do: of them, a class-token model reads only one.
        """
        if len(self._starts[-1].shape) == 3:
            return self.cut_below(1)
        maps = [gate for gate in self._gates if len(gate.shape) == 4 and gate.shape[1] > 1]
        return self._cut(maps[-1])

    def _cut(self, gate: Tensor) -> tuple[keras.Model, keras.Model]:
        return keras.Model(self._gates[0], gate), keras.Model(gate, self._body.outputs[0])
