"""Translation, rotation, error bounds, confidence and the loss signals over time, tied to the playhead."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from rgbtrack.arrays import Floats
from rgbtrack.geometry.transforms import euler_degrees
from rgbtrack.tracking.results import State
from rgbtrack_app.theme import AXIS_COLOURS, STATE_COLOURS
from rgbtrack_app.views.widgets import Refresher
from rgbtrack_app.workspace import Workspace

_POINTS = 500
"""Pairs of a least and a greatest value that a curve is thinned to."""


class Plots(QWidget):
    """A click moves the playhead. The wheel zooms in time. Thresholds and a reference track are dashed."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.signal = QComboBox(toolTip="The loss signal in the last plot")
        self._graphs = pg.GraphicsLayoutWidget()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.addWidget(self._graphs)
        layout.addWidget(self.signal)
        grey, blue, orange = (STATE_COLOURS[state] for state in (State.PENDING, State.TRACKING, State.LOST))
        axes, units = _key("xyz", AXIS_COLOURS), _key(("mm", "degrees"), (blue, orange))
        self._titles = [f"Translation, m: {axes}", f"Rotation, degrees: {axes}", f"Error bounds: {units}"]
        self._titles += ["Confidence", "Loss signal"]
        self._plots = [self._graphs.addPlot(row=line, col=0, enableMenu=False) for line in range(len(self._titles))]
        self._playheads = [plot.addLine(x=0) for plot in self._plots]
        self.curves: list[list[Any]] = []
        self._values: list[Floats] = []
        lines = [(AXIS_COLOURS, AXIS_COLOURS)] * 2 + [((blue, orange), ())] + [((blue,), (grey,))] * 2
        for plot, (solid, dashed) in zip(self._plots, lines, strict=True):
            plot.setMouseEnabled(y=False)
            plot.hideButtons()
            plot.setXLink(self._plots[0])
            plot.getAxis("left").setWidth(40)
            plot.showAxis("bottom", plot is self._plots[-1])
            pens = [*map(pg.mkPen, solid), *(pg.mkPen(colour, style=Qt.PenStyle.DashLine) for colour in dashed)]
            self.curves.append([pg.PlotCurveItem(pen=pen, connect="finite") for pen in pens])
            for curve in self.curves[-1]:
                plot.addItem(curve)
        self._recolour()
        self._graphs.scene().sigMouseClicked.connect(
            lambda e: workspace.go_to(round(self._plots[0].vb.mapSceneToView(e.scenePos()).x()))
        )
        self._plots[0].sigXRangeChanged.connect(self._draw)
        workspace.opened.connect(self._reset)
        Refresher(self.signal, self._refresh, 1000, workspace.changed, workspace.tracked, self.signal.activated)
        Refresher(self.signal, self._move_playheads, 250, workspace.moved)

    def changeEvent(self, event: QEvent) -> None:
        """Follow the theme."""
        if event.type() == QEvent.Type.PaletteChange:
            self._recolour()

    def _recolour(self) -> None:
        ink = self.palette().text().color()
        self._graphs.setBackground(self.palette().base().color())
        for plot, title, playhead in zip(self._plots, self._titles, self._playheads, strict=True):
            plot.setTitle(title, color=ink, size="9pt")
            playhead.setPen(ink)
            for side in ("left", "bottom"):
                plot.getAxis(side).setTextPen(ink)

    def _reset(self) -> None:
        last = max(self._workspace.document.frame_count - 1, 1) if self._workspace.project else 1
        self._values = []
        for plot in self._plots:
            plot.setLimits(xMin=0, xMax=last)
            plot.setXRange(0, last, padding=0)

    def _move_playheads(self) -> None:
        for playhead in self._playheads:
            playhead.setValue(self._workspace.frame)

    def _refresh(self) -> None:
        track, self._values = self._workspace.track, []
        if track is not None:
            if (names := list(track.signals)) != [self.signal.itemText(i) for i in range(self.signal.count())]:
                self.signal.clear()
                self.signal.addItems(names)
            ours, theirs = track.poses(), np.full((len(track), 4, 4), np.nan)
            for frame, pose in self._workspace.reference.items():
                theirs[frame : frame + 1] = pose
            untracked = track.where(State.PENDING, State.ABSENT)[:, None]
            confidence = np.column_stack(
                [track.confidences(), np.full(len(track), self._workspace.document.settings.keep_confidence)]
            )
            self._values = [
                np.hstack([ours[:, :3, 3], theirs[:, :3, 3]]),
                np.hstack([euler_degrees(ours), euler_degrees(theirs)]),
                track.errors(),
                np.where(untracked, np.nan, confidence),
                np.where(untracked, np.nan, track.signals.get(self.signal.currentText(), np.full((1, 2), np.nan))),
            ]
            self._titles[-1] = self.signal.currentText().capitalize() or "Loss signal"
            self._plots[-1].titleLabel.setText(self._titles[-1])
        self._draw()

    def _draw(self) -> None:
        low, high = self._plots[0].viewRange()[0]
        for curves, values in zip(
            self.curves, self._values or [np.full((1, 6), np.nan)] * len(self.curves), strict=True
        ):
            frames = np.arange(max(int(low), 0), min(int(high) + 2, len(values)))
            shown = values[frames]
            if len(frames) > 2 * _POINTS:
                starts = np.linspace(0, len(frames), _POINTS, endpoint=False).astype(int)
                extremes = np.stack([np.fmin.reduceat(shown, starts), np.fmax.reduceat(shown, starts)], axis=1)
                frames, shown = frames[starts].repeat(2), extremes.reshape(2 * _POINTS, -1)
            for curve, column in zip(curves, shown.T, strict=False):
                curve.setData(*((frames, column) if np.isfinite(column).any() else ([], [])))


def _key(names: Sequence[str], colours: Sequence[str]) -> str:
    return " ".join(f'<span style="color:{colour}">{name}</span>' for name, colour in zip(names, colours, strict=True))
