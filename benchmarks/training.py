"""The losses that the verifier's scorers are fitted by, with their gradients."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.recording import Recording
from rgbtrack.arrays import Floats, Integers
from rgbtrack.compiled import kernel
from rgbtrack.tracking.selection import floors_of, weights_of
from rgbtrack.verify.verifier import INPUTS, Scorer, has_mask

DECAY = 2e-3
"""The penalty on squared weights. The frames of a clip err together, so there is far less data than it seems."""
ALONE = 0.2
"""The weight of each frame's loss on its own, beside its loss in the clip."""
MISTAKES = 0.3
"""The weight of a run with a wrong mesh or a stale mask. Users make those more rarely than the recordings do."""
ROUNDS = 120
_AGAINST = {
    "pattern missed",
    "motion missed",
    "mask outside",
    "spread of the rivals",
    "unsteadiness",
    "correction",
    "likeness short of the seeds'",
    "features short of the seeds'",
    "pattern short of the seeds'",
}
"""More of any other input can only speak for a pose. Weights that are held to that carry over to new footage."""

Loss = Callable[[list[Floats]], tuple[float, list[Floats]]]
"""From each scorer's log-odds to a value, and its gradient for each."""


def fit_scorers(
    inputs: Sequence[Floats], right: Sequence[Floats], names: Sequence[Sequence[str]], loss: Loss
) -> list[Scorer]:
    """One scorer for each array of inputs, all by one loss."""
    blanks, rows, signs = [], [], []
    for values, good, labels in zip(inputs, right, names, strict=True):
        mean, scale = np.nanmean(values[good], axis=0).round(4), (np.nanstd(values, axis=0) + 1e-3).round(4)
        blanks.append(blank := Scorer(tuple(labels), mean, scale, np.zeros(len(labels)), 0))
        rows.append(np.column_stack([blank.standardised(values), np.ones(len(values))]))
        signs += [*(-1 if name in _AGAINST else 1 for name in labels), 0]
    ends = np.cumsum([z.shape[1] for z in rows])
    decays = np.full(ends[-1], DECAY)
    decays[ends - 1] = 0

    def objective(flat: Floats) -> tuple[float, Floats]:
        value, slopes = loss([z @ weights for z, weights in zip(rows, np.split(flat, ends[:-1]), strict=True)])
        gradient = np.concatenate([slope @ z for slope, z in zip(slopes, rows, strict=True)])
        return value + decays @ flat**2 / 2, gradient + decays * flat

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    found = minimize(
        objective, np.zeros(ends[-1]), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": ROUNDS}
    )
    return [
        replace(blank, linear=weights[:-1], bias=float(weights[-1]))
        for blank, weights in zip(blanks, np.split(found.x.round(4), ends[:-1]), strict=True)
    ]


def logistic(odds: Floats, right: Floats, weights: Floats) -> tuple[float, Floats]:
    """The weighted cross-entropy, and its gradient."""
    return float(weights @ np.logaddexp(0, np.where(right, -odds, odds))), weights * (expit(odds) - right)


def frame_weights(recording: Recording) -> Floats:
    """A long recording counts for little more than a short one, and a frame without a reference for nothing."""
    known = np.array([len(errors) > 0 and not np.isnan(errors).any() for errors in recording.errors])
    return known / (known.sum() + 15) * (MISTAKES if recording.is_mistake else 1)


def fit_paths(recordings: Sequence[Recording], key_names: Sequence[str], between_names: Sequence[str]) -> list[Scorer]:
    """The scorers of key frames and of the others, so that selection gives each frame's right answer the most weight.

    That answer is any right candidate or, if there is none, "none of these".
    """
    findings = [finding for r in recordings for finding in r.findings]
    counts = np.array([len(finding.candidates) for finding in findings])
    inputs, frame = np.vstack([finding.inputs for finding in findings]), np.repeat(np.arange(len(counts)), counts)
    right = np.concatenate([errors for r in recordings for errors in r.errors]) <= 1
    weights = np.concatenate([frame_weights(r) for r in recordings])
    weights /= weights.sum()
    is_key = np.array([has_mask(finding.inputs) for finding in findings])
    on_key, key_weights = is_key[frame], weights * is_key / (weights @ is_key)
    between_weights = (weights[frame] * ~on_key)[~on_key] / (weights[frame] @ ~on_key)
    # A frame's states are its candidates, and then "none".
    starts = np.r_[0, np.cumsum(counts + 1)]
    places, state_frame = np.arange(len(frame)) + frame, np.repeat(np.arange(len(counts)), counts + 1)
    answer = np.zeros(starts[-1])
    answer[places], answer[starts[1:] - 1] = right, np.bincount(frame, right, len(counts)) == 0
    allowed = np.concatenate(
        [r.selector.emission(f, np.zeros(len(f.candidates))) for r in recordings for f in r.findings]
    )
    transitions, last = [], np.zeros(0)
    for r in recordings:
        transitions += [np.ones(len(last) * (len(r.findings[0].candidates) + 1)), *(t.ravel() for t in r.transitions)]
        last = np.zeros(len(r.findings[-1].candidates) + 1)
    joined, temper = np.concatenate(transitions), np.concatenate([weights_of(r.findings) for r in recordings])[frame]
    floors = np.concatenate([floors_of(finding) for finding in findings])

    def loss(odds: list[Floats]) -> tuple[float, list[Floats]]:
        scores, logs = np.empty(len(frame)), np.zeros(len(answer))
        scores[on_key], scores[~on_key] = odds
        logs[places] = (np.logaddexp(scores, floors) * temper).clip(-25, 25)
        value, slope = _marginal_loss(np.exp(logs) * allowed, joined, starts, answer, weights)
        logs[places] = scores.clip(-40, 40)
        total, good = (np.bincount(state_frame, np.exp(logs) * share) for share in (1, answer))
        alone = (np.exp(logs) * (1 / total[state_frame] - answer / good[state_frame]) * key_weights[state_frame])[
            places
        ]
        between, between_slope = logistic(odds[1], right[~on_key], between_weights)
        slope = slope[places] * temper * expit(scores - floors) + ALONE * alone
        value += ALONE * (key_weights @ np.log(total / good) + between)
        return value, [slope[on_key], slope[~on_key] + ALONE * between_slope]

    names = key_names, between_names
    columns = [
        inputs[rows][:, [INPUTS.index(n) for n in part]] for rows, part in zip((on_key, ~on_key), names, strict=True)
    ]
    return fit_scorers(columns, [right[on_key], right[~on_key]], names, loss)


@kernel
def _marginal_loss(
    emissions: Floats, transitions: Floats, starts: Integers, answer: Floats, weights: Floats
) -> tuple[float, Floats]:
    """−Σ weight · log P(a frame's state is an answer), and its gradient for the log emissions.

    That gradient is minus the covariance between being in a state and the sum over all frames of
    gain = weight · answer / P(answer), which takes one more sweep each way. All arrays are flat, frame after frame.
    """
    frames, size = len(weights), len(emissions)
    forward, backward, gain = emissions.copy(), np.ones(size), np.zeros(size)
    before, after, offsets = np.zeros(size), np.zeros(size), np.zeros(frames + 1, np.int64)
    for t in range(1, frames):
        offsets[t + 1] = offsets[t] + (starts[t] - starts[t - 1]) * (starts[t + 1] - starts[t])
    value, slope = 0.0, np.zeros(size)
    for sweep in range(2):
        for t in range(frames):
            a, b, c = starts[max(t - 1, 0)], starts[t], starts[t + 1]
            for j in range(b, c if t else b):
                arriving = gained = 0.0
                for i in range(a, b):
                    flow = forward[i] * transitions[offsets[t] + (i - a) * (c - b) + j - b]
                    arriving, gained = arriving + flow, gained + flow * (before[i] + gain[i])
                forward[j], before[j] = arriving * emissions[j], gained / arriving
            forward[b:c] /= forward[b:c].sum()
        for t in range(frames - 1, 0, -1):
            a, b, c = starts[t - 1], starts[t], starts[t + 1]
            for i in range(a, b):
                leaving = gained = 0.0
                for j in range(b, c):
                    flow = transitions[offsets[t] + (i - a) * (c - b) + j - b] * emissions[j] * backward[j]
                    leaving, gained = leaving + flow, gained + flow * (after[j] + gain[j])
                backward[i], after[i] = leaving, gained / leaving
            backward[a:b] /= backward[a:b].sum()
        for t in range(frames):
            b, c = starts[t], starts[t + 1]
            posterior = forward[b:c] * backward[b:c]
            posterior /= posterior.sum()
            if sweep == 0:
                likely = (
                    posterior * answer[b:c]
                ).sum() + 0.01  # a frame that no weights can mend must not rule the fit
                value, gain[b:c] = value - weights[t] * np.log(likely), weights[t] * answer[b:c] / likely
            else:
                total = before[b:c] + gain[b:c] + after[b:c]
                slope[b:c] = -posterior * (total - (posterior * total).sum())
    return value, slope
