"""Questions that a file leaves open."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from rgbtrack.errors import FileLostError
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.camera import ShapeMismatchError
from rgbtrack.inputs.mask import SeveralIdsError
from rgbtrack.inputs.mesh import MeshFile, describe_size
from rgbtrack.project.media import MediaError
from rgbtrack_app.dialogs.files import choose_file, choose_folder
from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.work.projects import Projects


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


def offer_crop(parent: QWidget, error: ShapeMismatchError, answer: Callable[[], None]) -> None:
    """Whether a clip of another shape than its calibration is a centre crop."""
    Form(parent, "Another shape", str(error), "It is a centre crop").ask(answer)


def offer_save_as(parent: QWidget, save_as: Callable[[], None], error: FileLostError) -> None:
    """Whether to give the project a file again."""
    title = "The project's file is gone"
    if not any(form.isVisible() and form.windowTitle() == title for form in parent.findChildren(Form)):
        text = f"{error} All your work is still here, but nothing more can be changed until it is saved."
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
