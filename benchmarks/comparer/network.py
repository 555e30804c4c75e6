"""The comparer's layers, and how they are trained."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from benchmarks.comparer.batches import POSES, batch
from benchmarks.comparer.examples import Example
from rgbtrack.render.model import Model
from rgbtrack.verify.comparer import (
    CHANNELS,
    FLOW_UNIT,
    OUTPUTS,
    REACHES,
    SIDE,
)

_RATE, _DECAY = 2.5e-3, 0.05
_FLOW, _FAULTS = 0.8, 3.0
"""The weights of the two maps. They say far more of each picture than its label does, so training is short."""


def _layer(before: int, after: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, size, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_layer(width, width), _layer(width, width)[:2])

    def forward(self, values: Tensor) -> Tensor:
        return torch.relu(values + self.change(values))


class Comparer(nn.Module):
    """Finds where the picture contradicts the rendering, and judges the pose from that."""

    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            _layer(CHANNELS, 32, 2, 4), _layer(32, 48, 2), _Residual(48), _layer(48, 64, 2), _Residual(64)
        )
        self.faults, self.wide = nn.Conv2d(64, 3, 1), _layer(64, 96, 2)
        self.deep, self.back = _Residual(96), nn.ConvTranspose2d(96, 64, 2, 2)
        self.flow = nn.Sequential(_Residual(64), nn.Conv2d(64, 5, 1))
        self.verdict = nn.Sequential(nn.Linear(192, 96), nn.ReLU(), nn.Linear(96, len(REACHES)))

    def forward(self, stacks: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds for each of `REACHES`, and the flow of each cell."""
        return self.with_faults(stacks)[:2]

    def with_faults(self, stacks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The same, and the faults of each cell, which are only trained on."""
        wide = self.deep(self.wide(local := self.local(stacks)))
        local = local + self.back(wide)
        return self.verdict(torch.cat([wide.mean((2, 3)), wide.amax((2, 3))], 1)), self.flow(local), self.faults(local)


def train(examples: Sequence[tuple[Model, Example]], steps: int, out: Path) -> None:
    """Write the network as ONNX."""
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), Comparer()
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.05, anneal_strategy="linear")
    for _ in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(sum(losses(network, *batch(rng, examples)), torch.zeros(())))
        nn.utils.clip_grad_norm_(network.parameters(), 3)
        optimiser.step()
        schedule.step()
    export(network, out)


def export(network: Comparer, out: Path) -> None:
    """For one input at a time."""
    torch.onnx.export(network.eval(), (torch.zeros(1, CHANNELS, SIDE, SIDE),), out, output_names=OUTPUTS, dynamo=False)


def losses(network: Comparer, stacks: Tensor, distances: Tensor, truths: Tensor) -> list[Tensor]:
    """Of each pose alone, of each against its rivals, of the faults, and of the flow under a heavy-tailed error."""
    with torch.autocast("cpu"):
        odds, flow, faults = (output.float() for output in network.with_faults(stacks))
    within = torch.sigmoid(8 * torch.log(torch.tensor(REACHES) / (distances[:, None] + 1e-3)))
    own, right = odds[:, 1].view(-1, POSES), within[:, 1].view(-1, POSES)
    pairs = right[:, :, None] * (1 - right[:, None])
    ranking = (pairs * nn.functional.softplus(own[:, None] - own[:, :, None])).sum() / (pairs.sum() + 1)
    across, down = (flow[:, :2] * FLOW_UNIT - truths[:, 3:5]).unbind(1)
    squared = (flow[:, 2].exp() * (across + flow[:, 4] * down)) ** 2 + (flow[:, 3].exp() * down) ** 2
    surprise, weights = 3 * torch.log1p(squared / 4) - flow[:, 2] - flow[:, 3], truths[:, 5]
    return [
        cross_entropy(odds, within),
        0.5 * ranking,
        _FAULTS * cross_entropy(faults, truths[:, :3]),
        _FLOW * (surprise * weights).sum() / (weights.sum() + 1),
    ]
