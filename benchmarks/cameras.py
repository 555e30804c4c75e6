"""How often a wrong calibration is noticed: each sequence is tracked with three faults."""

import argparse
from collections import defaultdict
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.measure import Case, command_for, load_scorer
from benchmarks.sequence import Sequence
from rgbtrack.cli.main import main as rgbtrack
from rgbtrack.render.encoder import write_video


def _zoomed(sequence: Sequence, path: Path) -> Path:
    """In, by 30% over the middle two fifths of the clip."""
    clip, camera = sequence.clip, sequence.camera
    scales = np.interp(np.linspace(0, 1, len(clip.times)), (0.3, 0.7), (1, 1.3))
    warps = [cv2.getRotationMatrix2D((camera.cx, camera.cy), 0, scale) for scale in scales]
    frames, size = clip.frames(0, len(warps)), (clip.width, clip.height)
    write_video(path, ((frame.time, cv2.warpAffine(frame.image, warps[frame.index], size)) for frame in frames))
    return path


def main() -> None:
    """Print a row for each fault."""
    parser = argparse.ArgumentParser("python -m benchmarks.cameras", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sequences; score.py lies beside it")
    parser.add_argument("corpus", type=Path, help="a folder of sequences")
    arguments = parser.parse_args()
    scorer, rows = load_scorer(arguments.data), defaultdict(list)
    for folder in sorted(file.parent for file in arguments.corpus.glob("*/sequence.json")):
        sequence = Sequence(folder)
        true = sequence.camera
        cameras = {
            "K of a picture 1.2 times as large": true.resized(round(1.2 * true.width), round(1.2 * true.height)),
            "a focal length 0.64 times the true one": replace(true, fx=0.64 * true.fx, fy=0.64 * true.fy),
            "a zoom to 1.3 times": true,
        }
        for fault, camera in cameras.items():
            with TemporaryDirectory() as work, redirect_stdout(said := StringIO()):
                np.savetxt(file := Path(work, "K.txt"), camera.matrix)
                words = command_for(Case(fault, folder, {"--camera": file}), output := Path(work, "poses.csv"))
                if camera is true:
                    words[1] = str(_zoomed(sequence, Path(work, "zoom.mp4")))
                try:
                    rgbtrack(words)
                except SystemExit as exit:
                    if exit.code not in (None, 0, 2):
                        raise
                poses = scorer.read_trajectory(output) if output.exists() else {}
            wrong = scorer.score(scorer.Reference(folder), poses)["silently_wrong"]
            rows[fault].append(("contradicts the camera" in said.getvalue(), wrong))
            print(folder.name, fault, *rows[fault][-1], flush=True)
    for fault, results in rows.items():
        noticed, wrong = np.array(results).T
        print(f"| {fault} | {noticed.sum():.0f} of {len(results)} | {wrong.mean():.2f} |")


if __name__ == "__main__":
    main()
