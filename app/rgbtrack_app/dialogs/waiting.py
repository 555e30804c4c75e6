"""Keeps the window from being used while a job runs."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressDialog, QWidget

from rgbtrack_app.worker import Worker


def wait_for(parent: QWidget, worker: Worker, key: str) -> None:
    """Show the progress of the job with that key until it ends or is cancelled."""
    label = next(job.label for job in worker.jobs if job.key == key)
    dialog = QProgressDialog(f"{label}…", "Cancel", 0, 0, parent, autoClose=False, autoReset=False)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.canceled.connect(lambda: worker.cancel(key))

    def refresh() -> None:
        if any(job.key == key for job in worker.jobs):
            dialog.setMaximum(worker.progress[1])
            dialog.setValue(worker.progress[0])
        else:
            dialog.accept()

    timer = QTimer(dialog, interval=50)
    timer.timeout.connect(refresh)
    timer.start()
    dialog.open()
