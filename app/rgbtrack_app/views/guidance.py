"""Tells the person what to do next."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from rgbtrack.project.review import Reason
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import State
from rgbtrack_app.parts import Parts
from rgbtrack_app.views.tools import Tool
from rgbtrack_app.views.widgets import Refresher, button, row, text_label
from rgbtrack_app.work.previewing import Scope
from rgbtrack_app.workspace import Page

_BUTTONS = (
    "reuse open_mesh open_camera type_camera estimate_focal cycle register snap rivals confirm absent still more fewer "
    "approve take take_stretch take_clip track_selection sheet worst other_clips export retrack"
)
Advice = tuple[str, tuple[str, ...]]
"""A line, and the names of its buttons."""


class NextStep(QWidget):
    """One line above the picture, with buttons for it."""

    def __init__(self, parts: Parts, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._parts, workspace = parts, parts.workspace
        self.text = text_label()
        self.buttons = {name: button(actions[name], name not in ("more", "fewer")) for name in _BUTTONS.split()}
        self.setLayout(layout := row(self.text, *self.buttons.values()))
        layout.setStretch(0, 1)
        for made in self.buttons.values():
            made.hide()
        layout.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        sources = workspace, parts.marking, parts.viewer, parts.tracking, parts.previewing, parts.rivalry, parts.sheet
        changes = [part.changed for part in (*sources, parts.collecting, parts.clips)]
        Refresher(self, self._refresh, 100, workspace.moved, workspace.paged, *changes)

    def _refresh(self) -> None:
        text, names = self._advice() if self._parts.workspace.project else ("", ())
        self.text.setText(text)
        for name, made in sorted(self.buttons.items(), key=lambda entry: entry[0] in names):
            made.setVisible(name in names)  # hidden first, or the window would grow to hold them all

    def _advice(self) -> Advice:
        workspace = self._parts.workspace
        offer = self._parts.reusing.offer
        if (track := workspace.track) is None:
            names = ", ".join(thing.name for thing in offer.objects)[:60] if offer else ""
            last = f", or use the last: {names}{' with its camera' * bool(offer and offer.camera)}" * bool(names)
            return f"Open the CAD model of the object to track{last}.", ("open_mesh", *["reuse"] * bool(names))
        if not workspace.document.camera:
            last = ", or use the last one (U)" * bool(offer)
            return f"Give the camera{last}.", ("open_camera", "type_camera", "estimate_focal", *["reuse"] * bool(offer))
        return self._on_choosing() or self._on_tools(track) or self._on_tracking(track) or self._on_checking(track)

    def _on_choosing(self) -> Advice | None:
        parts, preview = self._parts, self._parts.previewing.preview
        if parts.workspace.page is Page.RIVALS:
            frames = Spans.of(parts.rivalry.frames)
            return (
                f"Press the number of the one that is right on all of frames {frames}: that approves them. "
                "If none is, press Esc and mend one frame.",
                (),
            )
        if parts.workspace.page is Page.SHEET:
            shown = f"One frame in {stride}" if (stride := parts.sheet.stride) > 1 else "Every frame"
            return f"{shown}. Drag to select, or double-click to go there.", ("more", "fewer", "approve")
        if preview and preview.frame is not None:
            return f"{preview.title} is a preview. Enter takes it, and Esc drops it.", ("take",)
        if preview:
            near, far = (Spans.of(parts.previewing.frames_of(scope)) for scope in (Scope.IN_HAND, Scope.STRETCH))
            return f"{preview.title}, a preview. Enter takes it for {near}, and Esc drops it. The stretch is {far}.", (
                "take",
                "take_stretch",
                "take_clip",
            )
        return None

    def _on_tools(self, track: Track) -> Advice | None:
        frame, draft, tool = self._parts.workspace.frame, self._parts.marking.draft, self._parts.viewer.tools.tool
        name = f"{track.thing.name[:30]}: " * (len(self._parts.workspace.objects) > 1)
        if tool is Tool.PINS and frame in track.thing.seeds and track.state(frame) is State.RECOVERING:
            return "The picture does not bear this pose out yet. If it is right, confirm it.", ("snap", "confirm")
        if tool is Tool.PINS and track.thing.seeds:
            return tool.value, ("snap",)
        if draft and draft.mask:
            several = f"Mask {draft.shown + 1} of {len(draft.candidates)}. " * (len(draft.candidates) > 1)
            return f"{name}{several}When the mask covers what shows of the object, register.", ("cycle", "register")[
                not several :
            ]
        if track.thing.was_not_found and tool is Tool.MARK:
            is_settled = track.where(State.ABSENT).all()
            text = (
                "It is marked absent."
                if is_settled
                else "It was not found. Click it where it shows, or mark it absent."
            )
            return name + text, ("worst", "export") if is_settled else ("absent", "worst")
        if not track.thing.seeds or tool is not Tool.MARK:
            return name + (Tool.MARK if tool is Tool.PINS else tool).value, ()
        return None

    def _on_tracking(self, track: Track) -> Advice | None:
        workspace, frame = self._parts.workspace, self._parts.workspace.frame
        if self._parts.tracking.running:
            can_confine = self.buttons["track_selection"].isEnabled() and not track.thing.coverage.only
            return "Tracking. You may scrub and correct meanwhile.", ("track_selection",) * bool(can_confine)
        if track.has_unchecked():
            return "These poses are from an earlier release, and have not been checked by this one.", ("retrack",)
        if track.is_provisional(frame):
            return "This pose has not been checked yet. Press Track (T).", ()
        if track.is_contradicted(frame):
            return "The footage contradicts the camera, so even a pose that fits is in doubt.", ("open_camera",)
        if not track.open_frames().any():
            return None
        if track.state(frame) is State.RECOVERING:
            return "This pose is in doubt. If it is right, confirm it or press Track (T).", ("confirm",)
        if track.pose(frame) is None:
            return "Some frames are still to do. Press Track (T).", ()
        if other := next((thing for thing in workspace.objects if not thing.seeds), None):
            return f"If the outline fits, mark {other.name[:30]} next, or press Track (T).", ()
        return "If the outline fits the object, press Track (T).", ()

    def _on_checking(self, track: Track) -> Advice:
        workspace, reviewing = self._parts.workspace, self._parts.reviewing
        state, here = track.state(workspace.frame), reviewing.here
        if here and (here.reason is Reason.UNSEEN and state is not State.TRACKING):
            return "If the object shows here, click it. If not, mark the frames absent.", ("absent", "worst")
        if here and here.reason is Reason.JUMP:
            return "The pose jumps here. Approve the frames if that is right; if not, turn one side (Y, 7, 8, 9).", (
                "approve",
                "worst",
            )
        if state is State.RECOVERING:
            return "This pose is in doubt. Choose among the rivals, confirm it, or click the object.", (
                "rivals",
                "confirm",
                "worst",
            )
        if state is State.LOST:
            return "No pose fits here. Choose among the rivals, or click the object.", ("rivals", "worst")
        if (waiting := self._parts.collecting.waiting) and self._parts.collecting.is_finished:
            return f"If the outline follows it, it can be found in the other {len(waiting)} clips.", (
                "sheet",
                "other_clips",
            )
        if track.verdict.looks_still:
            return "The scene looks still. If nothing in it moves, saying so gives better poses.", (
                "still",
                "worst" if reviewing.doubts else "export",
            )
        if reviewing.doubts:
            return "Go through the review list and the contact sheet.", ("sheet", "worst", "export")
        assert workspace.project
        for other in workspace.project.tracks.values():
            if not other.thing.seeds or other.open_frames().any():
                return f"This object is done. Choose {other.thing.name} in the list.", ("export",)
        if self._parts.clips.current:
            return "No frame of this clip is in doubt. W goes on to the next that needs you.", (
                "sheet",
                "worst",
                "export",
            )
        return "No frame is in doubt. Look over the contact sheet, and export.", ("sheet", "export")
