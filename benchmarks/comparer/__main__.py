"""Trains the comparer, and replaces the one that ships. Fit the verifier again afterwards.

    python -m benchmarks.comparer DATA

It sees no reference pose and no mesh of DATA, and nothing of `wild/` or `rendered/`. Its backgrounds, rooms and prints
are cut from `lmo`'s pictures and from two frames of each sequence directly in DATA.
"""

import argparse
import pickle
from pathlib import Path

import cv2

from benchmarks.comparer.examples import write_examples
from benchmarks.comparer.network import train
from benchmarks.processes import in_fresh_processes
from benchmarks.sequence import Sequence
from rgbtrack.cli.main import tune_process
from rgbtrack.inputs.clip import read_frame
from rgbtrack.render.model import Model
from rgbtrack.verify import comparer


def main() -> None:
    """Make the examples that are missing, and train."""
    parser = argparse.ArgumentParser("python -m benchmarks.comparer", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", type=int, default=50, help="of 1,200 pictures each")
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--work", type=Path, default=Path("build/comparer"))
    parser.add_argument("--out", type=Path, default=Path(comparer.__file__).with_suffix(".onnx"))
    arguments = parser.parse_args()
    tune_process()
    photographs = [cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in sorted(arguments.data.glob("lmo/rgb/*.jpg"))]
    for clip in (Sequence(file.parent).clip for file in sorted(arguments.data.glob("*/sequence.json"))):
        photographs += [read_frame(clip, index).image for index in (0, len(clip.times) // 2)]
    arguments.work.mkdir(parents=True, exist_ok=True)
    files = [arguments.work / f"{seed}.pkl" for seed in range(arguments.files)]
    missing = [(file, seed, photographs) for seed, file in enumerate(files) if not file.exists()]
    in_fresh_processes(write_examples, missing, arguments.jobs)
    things = [(Model(mesh), examples) for file in files for mesh, examples in pickle.loads(file.read_bytes())]
    train([(model, example) for model, examples in things for example in examples], arguments.steps, arguments.out)


if __name__ == "__main__":
    main()
