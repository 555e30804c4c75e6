"""Grows the hypotheses of a stretch, from one key frame to the next.

Each step reads only the findings so far and the pictures, so a run that resumes from stored findings goes the same way.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.key_view import KeyView
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import interpolate, view_direction
from rgbtrack.hypotheses.copies import identity_of_mask, in_sight_elsewhere, last_resting_place
from rgbtrack.hypotheses.findings import Candidate, Finding, Sighting
from rgbtrack.hypotheses.following import Follower
from rgbtrack.hypotheses.frames import RecentFrames
from rgbtrack.hypotheses.key_frame import KeyFrame, Proposals
from rgbtrack.hypotheses.neighbours import Neighbour
from rgbtrack.propose.registration import MIN_MASK_PIXELS
from rgbtrack.propose.search import is_new
from rgbtrack.verify.measurements import against_picture, as_row
from rgbtrack.verify.verifier import Verifier

_BEAM, _VETERANS = 3, 2
"""From a key frame the best few candidates are followed on, and the best few of those that were followed there."""
_SERIOUS, _HOPELESS = 7.0, -6.0
"""Log-odds: how far a rival may trail the leader, and below which no new hypothesis is followed."""
_PLAIN, _FAIR = 5.5, 3.0
"""Log-odds at which a pose explains the mask so well that registration is skipped, or at least its dearest form."""
_KEY_VIEW_REACHES = np.cos(np.radians([14, 30]))
_KEYPOINT_VIEWS = 4
_LOOK_BACK = 16
"""Key frames."""
_SAME_COLOURS = 0.7


class Hypotheses:
    """The one owner of a stretch's findings while they grow."""

    def __init__(
        self,
        target: Target,
        frames: RecentFrames,
        verifier: Verifier,
        network: Any | None,
        seeds: Mapping[int, KeyFrame],
        confirmed: Container[int],
        neighbours: Callable[[int], Sequence[Neighbour]],
        findings: dict[int, Finding],
    ) -> None:
        """`seeds` say what the object looks like. `findings` are those that an earlier run stored."""
        self._target, self._frames, self._verifier, self._network = target, frames, verifier, network
        self._neighbours, self.findings = neighbours, findings
        self.changed: set[int] = set()
        """The frames whose findings are new since the owner last emptied this."""
        self._seeds, self._confirmed = seeds, confirmed
        self._key_frame, self._key_view = lru_cache(6)(self._make_key_frame), lru_cache(48)(self._make_key_view)
        self._on_keys: dict[tuple[int, int], dict[int, Candidate]] = defaultdict(dict)
        for finding in findings.values():
            self._put(finding)
        self.changed.clear()

    def plant(self, finding: Finding) -> None:
        """Start from an anchor, whose own pose is the first candidate."""
        self._put(finding)
        for _ in self._join(finding.sighting.frame, -1):
            pass

    def extend(self, start: int, segment: Sequence[Sighting]) -> Iterator[int]:
        """Go on from the key frame `start` through the witness's next sightings. Yields each frame as it is reached."""
        for sighting in segment:
            self._put(Finding(sighting))
        end, direction = segment[-1].frame, segment[-1].direction
        self._frames.get(start + direction, direction)  # the decoder then passes the frames on the way to the end
        yield from self._follow(start, direction, self._serious(start))
        followed = len(self.findings[end].candidates)
        if key := self._key_frame(end):
            self._find_rivals(key, next((leader for _, leader in self._believed(start, direction)), None))
            yield end
        yield from self._pursue(end, -direction, followed)
        if key and not self._target.mask_folder:  # given masks settle which object is meant
            self._mark_copies(end, direction)
            self._look_behind(key, direction)
        for sighting in segment[:-1]:
            self._bridge(sighting.frame, start, end)
        yield from self._join(end if segment[-1].is_key else start, direction)

    def _bridge(self, index: int, start: int, end: int) -> None:
        """The followers from both sides may miss a frame, and the path would then cross it on the less wrong."""
        sides = index - 1, index + 1
        if self.findings[index].sighting.ruled_out or self._best_odds(index) > 0:
            return
        if min(map(self._best_odds, sides)) < _FAIR:
            return
        before, after = map(self._leader, sides)
        target, frame = self._target.knowing(ColourModel(self._colours(start, end))), self._frame(index)
        pose = interpolate(before.pose, target.like_poses.nearest(after.pose, before.pose), 0.5)
        for effort in (Effort.ROUGH, Effort.FINE):
            if target.can_see(pose):
                pose = target.engine.refine(target.observe(frame, pose), [pose], effort)[0]
        if is_new(target, pose, (finding := self.findings[index]).poses):
            evidence = gather_evidence(target.appearance, target.observe(frame, pose), pose)
            row, name = as_row(against_picture(target, evidence)), (index, len(finding.candidates))
            candidate = Candidate.on(target, frame, name, "between its neighbours", pose, row, evidence.visible_region)
            self._put(finding.with_candidate(target, replace(candidate, identity=min(before.identity, after.identity))))

    def _mark_copies(self, frame: int, direction: int) -> None:
        """If the witness has strayed to a look-alike, so has every hypothesis that was proposed on its mask."""
        identity = identity_of_mask(self.findings[frame], self._outwards(frame - direction, -direction), self._verifier)
        born = {c.hypothesis for c in self.findings[frame].candidates if c.inherited is None and identity < 1}
        for finding in self._outwards(frame, -direction):
            if born.isdisjoint(candidate.hypothesis for candidate in finding.candidates):
                break
            self._put(finding.with_identity(identity, born))

    def _look_behind(self, key: KeyFrame, direction: int) -> None:
        """If the object has left a place and is there too, nothing since it lay there is sure."""
        now = key.frame.index
        leaders = [*islice(self._believed(now, direction), _LOOK_BACK)]
        if not leaders or leaders[0][0] != now or leaders[0][1].identity < 1:
            return
        place = last_resting_place(self._target, ((frame, leader.pose) for frame, leader in leaders))
        if (
            place
            and in_sight_elsewhere(key.with_proposals(self.findings[now], key.stayed(place[1])), self._verifier)[-1]
        ):
            for frame in range(now, place[0], -direction):
                self._put(self.findings[frame].with_identity(0.5))

    def _outwards(self, frame: int, direction: int) -> Iterator[Finding]:
        while frame in self.findings:
            yield self.findings[frame]
            frame += direction

    def _join(self, frame: int, direction: int) -> Iterator[int]:
        """Where what grew from two anchors meets, the hypotheses of each go on into the other's frames."""
        if (beyond := self._next_key(frame, direction)) is not None:
            yield from self._pursue(beyond, -direction)
            yield from self._pursue(frame, direction)

    def _find_rivals(self, key: KeyFrame, last: Candidate | None) -> None:
        """The cheapest sources first. A lead over its own turns is part of what makes a pose plain."""
        frame, turned = key.frame.index, None
        if self._best_odds(frame) > 0:
            self._propose(key, key.turned((turned := self._leader(frame)).pose), last)
        if self._best_odds(frame) < _PLAIN:
            self._propose(key, key.registered(), last)
        if self._best_odds(frame) < _PLAIN and last:
            self._propose(key, key.recovered(last.pose, self._spread_views(last)), last)
        if self._best_odds(frame) < _FAIR:
            self._propose(key, key.registered_by_flow(), last)
        if self._best_odds(frame) > _HOPELESS and self._leader(frame) is not turned:
            self._propose(key, key.turned(self._leader(frame).pose), last)

    def _propose(self, key: KeyFrame, proposals: Proposals, last: Candidate | None = None) -> None:
        best = key.best_new(proposals, self.findings[key.frame.index].poses)
        if last and best and not self._target.like_poses.is_trivial:
            views = [] if self._is_followed(last, key.frame.index) else self._spread_views(last)
            best = [(source, key.settled(pose, last.pose, views)) for source, pose in best]
        self._put(key.with_proposals(self.findings[key.frame.index], best))

    def _pursue(self, frame: int | None, direction: int, known: int = 0) -> Iterator[int]:
        """Follow a key frame's serious candidates after the first `known`, until they fail or meet others."""
        while frame is not None and frame + direction in self.findings:
            new = self.findings[frame].candidates[known:]
            if not (pursued := [entry for entry in self._serious(frame) if entry[0] in new]):
                return
            start, frame = frame, self._next_key(frame, direction)
            known = 0 if frame is None else len(self.findings[frame].candidates)
            yield from self._follow(start, direction, pursued)

    def _follow(self, start: int, direction: int, entries: Sequence[tuple[Candidate, float]]) -> Iterator[int]:
        """From one key frame to the next."""
        end, target = self._next_key(start, direction), self._target
        colours = self._colours(start, end)
        followers = [(*entry, self._follower(start, direction, entry[0], colours)) for entry in entries]
        for index in range(start + direction, start if end is None else end + direction, direction):
            ruled_out = self.findings[index].sighting.ruled_out or index in self._confirmed
            if followers and not ruled_out and (frame := self._frames.get(index, direction)):
                alive, arrived, known = [], [], self.findings[index].poses
                for candidate, standing, follower in followers:
                    evidence = follower.step(frame, self._neighbours(index))
                    if evidence and is_new(target, evidence.camera_from_model, known):
                        known.append(evidence.camera_from_model)
                        alive.append((candidate, standing, follower))
                        arrived.append(evidence)
                self._arrive(index, alive, arrived)
                followers = alive
            yield index

    def _arrive(
        self, frame: int, followers: Sequence[tuple[Candidate, float, Follower]], arrived: Sequence[Evidence]
    ) -> None:
        poses = [evidence.camera_from_model for evidence in arrived]
        if key := self._key_frame(frame) if self.findings[frame].sighting.is_key else None:
            measured = key.measure(poses)
        else:
            measured = [
                (as_row(against_picture(follower.target, evidence)), evidence.visible_region)
                for (_, _, follower), evidence in zip(followers, arrived, strict=True)
            ]
        for (origin, standing, _), pose, (row, visible) in zip(followers, poses, measured, strict=True):
            candidate = Candidate.on(
                self._target, self._frame(frame), origin.hypothesis, origin.source, pose, row, visible
            )
            candidate = replace(candidate, inherited=standing, identity=origin.identity)
            self._put(self.findings[frame].with_candidate(self._target, candidate))

    def _put(self, finding: Finding) -> None:
        frame = finding.sighting.frame
        self.findings[frame] = finding
        self.changed.add(frame)
        for candidate in finding.candidates if finding.sighting.packed_mask else ():
            self._on_keys[candidate.hypothesis][frame] = candidate

    def _standings(self, frame: int) -> Floats:
        """Each candidate's log-odds, averaged with those that its hypothesis had before."""
        finding = self.findings[frame]
        odds = self._verifier.log_odds(finding.inputs)
        return (
            odds
            + [own - 2 if c.inherited is None else c.inherited for c, own in zip(finding.candidates, odds, strict=True)]
        ) / 2

    def _serious(self, frame: int) -> list[tuple[Candidate, float]]:
        """Those that are worth following, with their standings. What the person gave always is."""
        standings, finding = self._standings(frame), self.findings[frame]
        order, least = np.argsort(-standings, kind="stable").tolist(), standings.max(initial=-math.inf) - _SERIOUS
        veterans = [n for n in order if finding.candidates[n].inherited is not None]
        best = [n for n in order[:_BEAM] if standings[n] > max(least, _HOPELESS)]
        best += veterans[:1] + [n for n in veterans[:_VETERANS] if standings[n] > least]
        best += np.flatnonzero(in_sight_elsewhere(finding, self._verifier))[:1].tolist()
        given = [0] if finding.sighting.direction == 0 and finding.candidates else []
        return [(finding.candidates[n], float(standings[n])) for n in dict.fromkeys(best + given)]

    def _leader(self, frame: int) -> Candidate:
        return self.findings[frame].candidates[int(np.argmax(self._standings(frame)))]

    def _best_odds(self, frame: int) -> float:
        return float(self._verifier.log_odds(self.findings[frame].inputs).max(initial=-math.inf))

    def _believed(self, frame: int, direction: int) -> Iterator[tuple[int, Candidate]]:
        """Back from a frame, the leaders of the anchors and of the key frames on which one was likely."""
        for finding in self._outwards(frame, -direction):
            index, seen = finding.sighting.frame, finding.sighting.packed_mask and finding.candidates
            if seen and (finding.sighting.direction == 0 or self._standings(index).max() > 0):
                yield index, self._leader(index)

    def _is_followed(self, candidate: Candidate, frame: int) -> bool:
        return frame in self._on_keys[candidate.hypothesis]

    def _next_key(self, frame: int, direction: int) -> int | None:
        sightings = (finding.sighting for finding in self._outwards(frame + direction, direction))
        return next((sighting.frame for sighting in sightings if sighting.is_key), None)

    def _colours(self, start: int, end: int | None) -> list[ColourSample]:
        """The seeds', and those of the mask ahead. That may be of something else, so it must look like the object."""
        seeds = [seed.colours for seed in self._seeds.values()]
        near, far = (None if frame is None else self._key_frame(frame) for frame in (start, end))
        known = [*seeds, *([near.colours] if near else [])]
        return [*seeds, far.colours] if far and max(map(far.colours.likeness, known)) > _SAME_COLOURS else seeds

    def _follower(self, start: int, direction: int, candidate: Candidate, colours: list[ColourSample]) -> Follower:
        """With the earliest views that its hypothesis had of this side, which have drifted least."""
        side, views = view_direction(candidate.pose), []
        history = self._history(candidate)
        for reach in _KEY_VIEW_REACHES:
            views += [entry for entry in history if view_direction(entry[1].pose) @ side > reach][:1]
        target = self._target.knowing(ColourModel(colours), [self._key_view(*entry) for entry in dict.fromkeys(views)])
        earlier: list[tuple[float, Pose]] = []
        for finding in filter(None, (self.findings.get(start - n * direction) for n in (3, 2, 1))):
            own = (other.pose for other in finding.candidates if other.hypothesis == candidate.hypothesis)
            earlier += [(finding.sighting.time, pose) for pose in own]
        if key := self._key_frame(start):
            return Follower(target, key.evidence(candidate.pose), colours, earlier)
        observation = target.observe(self._frame(start), candidate.pose)
        return Follower(target, gather_evidence(target.appearance, observation, candidate.pose), colours, earlier)

    def _history(self, candidate: Candidate) -> list[tuple[int, Candidate]]:
        """Its hypothesis on key frames, outwards from where it was proposed."""
        born = candidate.hypothesis[0]
        return sorted(self._on_keys[candidate.hypothesis].items(), key=lambda entry: (abs(entry[0] - born), entry[0]))

    def _spread_views(self, candidate: Candidate) -> list[KeyView]:
        """A few of its hypothesis's key views, from as many sides as may be."""
        history, chosen = self._history(candidate), [0]
        sides = np.array([view_direction(entry.pose) for _, entry in history])
        while (
            len(chosen) < _KEYPOINT_VIEWS
            and (nearness := (sides @ sides[chosen].T).max(axis=1)).min() < _KEY_VIEW_REACHES[0]
        ):
            chosen.append(int(np.argmin(nearness)))
        return [self._key_view(*history[n]) for n in chosen]

    def _make_key_view(self, frame: int, candidate: Candidate) -> KeyView:
        mask, target = self.findings[frame].sighting.mask, self._target
        assert mask
        observation = target.observe(self._frame(frame), candidate.pose).with_mask(mask)
        return gather_evidence(target.appearance, observation, candidate.pose).as_key_view

    def _make_key_frame(self, frame: int) -> KeyFrame | None:
        sighting = self.findings[frame].sighting
        if frame in self._seeds:
            return self._seeds[frame]
        if (mask := sighting.mask) is None or mask.area < MIN_MASK_PIXELS:
            return None
        seeds = list(self._seeds.values())
        return KeyFrame(self._target, self._frame(frame), mask, self._network, seeds, self._neighbours(frame))

    def _frame(self, index: int) -> Frame:
        frame = self._frames.get(index)
        assert frame, "it was decoded before"
        return frame
