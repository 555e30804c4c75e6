"""Questions that a file leaves open."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from rgbtrack.errors import FileLostError, InputError
from rgbtrack.geometry.lens import Lens
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.camera import ShapeMismatchError
from rgbtrack.inputs.depth import states_depth_unit
from rgbtrack.inputs.folders import list_files, of_kind
from rgbtrack.inputs.intrinsics import AmbiguousLensError
from rgbtrack.inputs.mask import SeveralIdsError
from rgbtrack.inputs.mesh import MeshFile, describe_size
from rgbtrack.project.media import MediaError
from rgbtrack.project.spans import Spans
from rgbtrack_app.dialogs.files import choose_file, choose_folder
from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.work.projects import Projects
from rgbtrack_app.workspace import Workspace


def ask_units(parent: QWidget, file: MeshFile, answer: Callable[[Units], None]) -> None:
    """Which unit a mesh is in, with the size that each would give."""
    form = Form(
        parent, "The mesh's unit", f"{file.path.name} does not state its unit. Which of these is its true size?"
    )
    field = form.choice(
        "Size", {f"{describe_size(file.mesh.scaled(unit.metres))}  (file in {unit})": unit.value for unit in Units}
    )
    form.ask(lambda: answer(Units(field.currentData())))


def ask_id(parent: QWidget, error: SeveralIdsError, answer: Callable[[int], None]) -> None:
    """Which of a mask's objects is meant."""
    form = Form(parent, "Several objects", str(error))
    field = form.choice("Id", {str(id): id for id in error.ids})
    form.ask(lambda: answer(field.currentData()))


def ask_object(parent: QWidget, workspace: Workspace, likeliest: int, answer: Callable[[int | None], None]) -> None:
    """Which object a mask shows, when it is not where the chosen one is known to be."""
    chosen, frame = workspace.thing, workspace.frame
    assert chosen
    form = Form(
        parent, "Which object?", f"{chosen.name} is chosen in the list, but this may be another object.", "Register"
    )
    options: dict[str, object] = {
        thing.name + ", in place of its seed on this frame" * (frame in thing.seeds): thing.id
        for thing in workspace.objects
    }
    field = form.choice("The mask shows", options | {f"Another {chosen.name}, as a new object": None}, likeliest)
    form.ask(lambda: answer(field.currentData()))


def ask_to_overrule(parent: QWidget, frames: Spans, answer: Callable[[], None]) -> None:
    """Whether to approve turned poses that fit badly."""
    text = (
        f"The pictures do not bear the turned poses out, such as on frames {frames}. "
        "If you take them, they are approved and exported as tracking."
    )
    Form(parent, "They do not fit", text, "Take them", cautious=True).ask(answer)


LENSES: dict[str, object] = {"Pinhole: k1, k2, p1, p2": Lens.PINHOLE.value, "Fisheye: k1 to k4": Lens.FISHEYE.value}


def ask_lens(parent: QWidget, error: AmbiguousLensError | str, answer: Callable[[Lens], None]) -> None:
    """Which model four coefficients belong to."""
    form = Form(parent, "Which lens?", str(error))
    field = form.choice("Lens", LENSES)
    form.ask(lambda: answer(Lens(field.currentData())))


def ask_depth_unit(parent: QWidget, answer: Callable[[Path, float | None], None], path: Path) -> None:
    """What a depth image's values stand for, unless its format says."""
    with suppress(InputError, IndexError):  # the reader will say what is wrong
        if states_depth_unit(of_kind(list_files(path), "depth")[0] if path.is_dir() else path):
            answer(path, None)
            return
    form = Form(parent, "The depth's unit", "Most cameras use 1 mm, a RealSense L515 0.25 mm, and TUM's sets 0.2 mm.")
    unit = QDoubleSpinBox(decimals=4, minimum=0.0001, maximum=1000, value=1, suffix=" mm")
    form.rows.addRow("A value of 1 is", unit)
    form.ask(lambda: answer(path, unit.value()))


def offer_crop(parent: QWidget, error: ShapeMismatchError | str, answer: Callable[[], None]) -> None:
    """Whether a clip of another shape than its calibration is a centre crop."""
    Form(parent, "Another shape", str(error), "It is a centre crop").ask(answer)


def ask_about_camera(parent: QWidget, failure: str, is_of_shape: bool, answer: Callable[[Lens | None], None]) -> None:
    """The same two questions for clips of the list. The answer holds for all that have failed in that way."""
    text = f"{failure} For another camera, drop its calibration on the window together with those clips."
    if is_of_shape:
        offer_crop(parent, text, partial(answer, None))
    else:
        ask_lens(parent, failure, answer)


def offer_save_as(parent: QWidget, save_as: Callable[[], None], error: FileLostError) -> None:
    """Whether to give the project a file again."""
    title = "The project's file is gone"
    if not any(form.isVisible() and form.windowTitle() == title for form in parent.findChildren(Form)):
        text = f"{error} All your work is still here, but nothing more can be changed until it is saved."
        text += " If you close it instead, the start page lists it."
        Form(parent, title, text, "Save as…").ask(save_as)


def ask_relink(parent: QWidget, projects: Projects, error: MediaError) -> None:
    """Where a missing file is, or whether to accept a changed one."""
    path, then = error.media.path, partial(projects.relink, error)
    form = Form(parent, "Relink", str(error), "Accept the change" if path.exists() else "Locate…")
    form.rejected.connect(projects.give_up)

    def locate() -> None:
        if path.exists():
            then(path)
        elif path.suffix:
            choose_file(parent, f"Where is {path.name}?", [path.suffix], then)
        else:
            choose_folder(parent, f"Where is {path.name}?", then)
        projects.give_up()

    form.ask(locate)
