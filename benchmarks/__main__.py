"""Prints the tables of docs/benchmarks.md."""

import argparse
import re
from collections import Counter
from pathlib import Path

from benchmarks.cases import SUITES
from benchmarks.costs import report_costs
from benchmarks.measure import Figures, measure
from benchmarks.processes import in_fresh_processes
from benchmarks.single_images import measure_object
from benchmarks.window import report_window
from rgbtrack.cli.main import tune_process

_ACCURACY = (
    "held",
    "silently_wrong",
    "tracking_while_hidden",
    "recall",
    "recall_rescaled",
    "translation_mm",
    "rotation_deg",
    "covered",
    "mesh_scale",
    "focal_ratio",
)
_COST = (
    "register_s",
    "run_s",
    "fps",
    "step_ms",
    "key_frames",
    "witness_ms",
    "rivals_ms",
    "memory_mb",
)


def main() -> None:
    """Run the chosen suites."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sequences; score.py lies beside it")
    parser.add_argument(
        "suites", nargs="*", default=["real"], help=f"any of {', '.join(SUITES)}, lmo, costs, window (default: real)"
    )
    parser.add_argument("--only", default="", help="a regular expression for the names of cases")
    parser.add_argument("--jobs", type=int, default=1, help="cases at once; more than one spoils the times")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="for generated inputs and results")
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    tune_process()
    work.mkdir(parents=True, exist_ok=True)
    for suite in arguments.suites:
        print(f"\n{suite}\n")
        if suite in ("costs", "window"):
            for line in (report_costs if suite == "costs" else report_window)(data, work):
                print(line)
            continue
        if suite == "lmo":
            objects = sorted(file.parent for file in data.glob("lmo/*/sequence.json"))
            total: Counter[str] = Counter()
            for counts in in_fresh_processes(measure_object, [(folder, data) for folder in objects], arguments.jobs):
                total.update(counts)
            print(f"held_clear {total['clear_held']}/{total['clear']}")
            print(f"held_occluded {total['occluded_held']}/{total['occluded']}")
            print(f"silently_wrong {total['wrong']}/{total['clear'] + total['occluded']}")
            continue
        cases = [case for case in SUITES[suite](data, work) if re.search(arguments.only, case.name)]
        calls = [(case, data, work / f"{case.name}.csv") for case in cases]
        rows = dict(zip((case.name for case in cases), in_fresh_processes(measure, calls, arguments.jobs), strict=True))
        for columns in (_ACCURACY, _COST):
            _print_table(columns, rows)


def _print_table(columns: tuple[str, ...], rows: dict[str, Figures]) -> None:
    columns = tuple(key for key in columns if any(key in figures for figures in rows.values()))
    print("| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name, figures in rows.items():
        cells = [
            f"{figures[key]:.{0 if figures[key] >= 100 else 2 if '_m' in key or key in _COST or 'deg' in key else 3}f}"
            if key in figures
            else ""
            for key in columns
        ]
        print(f"| {name} | {' | '.join(cells)} |")
    print()


if __name__ == "__main__":
    main()
