"""The menu bar."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from rgbtrack.log import start_log
from rgbtrack_app.commands.command import Command, Context, Menu
from rgbtrack_app.commands.poses import nudge_menu, pose_menu, track_menu
from rgbtrack_app.commands.project import clips_menu, edit_menu, file_menu
from rgbtrack_app.commands.reviewing import review_menu, turn_menu
from rgbtrack_app.commands.scene import camera_menu, object_menu
from rgbtrack_app.commands.viewing import go_menu, view_menu
from rgbtrack_app.parts import Parts


def menus(window: QWidget, parts: Parts) -> dict[str, Menu]:
    """The commands under their menus' titles. A slash makes a submenu."""
    app = Context(window, parts)
    return {
        "&File": file_menu(app),
        "&Edit": edit_menu(app),
        "&Camera": camera_menu(app),
        "&Object": object_menu(app),
        "&Pose": pose_menu(app),
        "&Pose/Nudge": nudge_menu(app),
        "&Pose/Turn": turn_menu(app),
        "&Track": track_menu(app),
        "&Review": review_menu(app),
        "C&lips": clips_menu(app),
        "&Go": go_menu(app),
        "&View": view_menu(app),
        "&Help": [Command("log", "Open the log's folder", "", "", _open_log_folder)],
    }


def _open_log_folder() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str((start_log() or Path()).parent)))
