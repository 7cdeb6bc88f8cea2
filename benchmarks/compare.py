"""Our three detectors beside dlib and MediaPipe: the same photos, one core, one run.

Run it with `make peers`, which sets up the peers' environment. It writes peers.csv,
peers_curves.csv and peers_all_faces.csv to data/results/.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from machine import processor, use_one_core
from PIL import Image

import lmkbook
from lmkbook.datasets.everyday import everyday
from lmkbook.datasets.schemes import IBUG, scheme_of_means, to_our_points
from lmkbook.evaluation.errors import cumulative_curve
from lmkbook.evaluation.experiments.plan import error_figures
from lmkbook.evaluation.report import score
from lmkbook.evaluation.results import RESULTS, Table
from lmkbook.progress import progress

MEDIAPIPE = scheme_of_means(
    right_pupil=468, left_pupil=473, mouth_right=61, mouth_left=291, mouth_top=0, mouth_bottom=17,
    right_brow_outer=(70, 46), right_brow_inner=(107, 55),
    left_brow_inner=(336, 285), left_brow_outer=(300, 276),
    right_eye_outer=33, right_eye_inner=133, left_eye_inner=362, left_eye_outer=263,
    nose_tip=1, right_nostril=60, left_nostril=290,
)  # fmt: skip
PEERS = {"dlib": IBUG, "mediapipe": MEDIAPIPE}
BLOCK = 40  # the systems take turns, so that a slow spell of the machine slows them all


def start(system, peers_python):
    python = peers_python if system in PEERS else sys.executable
    command = [python, Path(__file__).with_name("worker.py"), system]
    quiet = os.environ | {"GLOG_minloglevel": "3", "PYTHONWARNINGS": "ignore"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=quiet
    )


def run(workers, photos, **options):
    def ask(worker, paths):
        print(json.dumps({"photos": paths, "options": options}), file=worker.stdin, flush=True)
        return json.loads(worker.stdout.readline())

    replies = {system: [] for system in workers}
    for worker in workers.values():
        ask(worker, photos[:3])  # warm up
    for first in progress(range(0, len(photos), BLOCK), "Comparing"):
        for system, worker in workers.items():
            replies[system] += ask(worker, photos[first : first + BLOCK])
    return replies


def timing(replies):
    ms = [1000 * reply["seconds"] for reply in replies]
    return {"mean_ms": float(np.mean(ms)), "median_ms": float(np.median(ms)), "cpu": processor()}


def first_shape(system, reply):
    if not reply["faces"]:
        return np.full((21, 2), np.nan)
    shape = np.array(reply["faces"][0])
    return to_our_points(shape, PEERS[system]) if system in PEERS else shape


def as_files(dataset, folder):
    """The photos' paths. Those that are made on demand are written out first."""
    paths = [
        s.source if isinstance(s.source, Path) else Path(folder, f"{s.name}.png") for s in dataset
    ]
    for sample, path in zip(dataset, paths):
        if not path.exists():
            Image.fromarray(sample.image).save(path, compress_level=1)
    return list(map(str, paths))


def main(peers_python):
    use_one_core()
    workers = {system: start(system, peers_python) for system in ["sdm", "mkl", "fdpca", *PEERS]}
    muct = lmkbook.load_dataset("muct").part("test")
    sets = {"bioid": lmkbook.load_dataset("bioid"), "muct": muct, "everyday": everyday(muct[::2])}
    rows, curves, thresholds = [], [], np.linspace(0, 0.2, 81)
    for name, dataset in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            results = run(workers, as_files(dataset, folder), max_faces=1)
        for system, replies in results.items():
            report = score(
                dataset, np.array([first_shape(system, each) for each in replies]), "me17"
            )
            raw, corrected, which = (
                report.errors,
                report.corrected_errors,
                {"test_set": name, "system": system},
            )
            rows.append(
                which
                | error_figures(raw)
                | {"corrected_median_error": float(np.median(corrected))}
                | {"corrected_under_10": float(np.mean(corrected < 0.1))}
                | timing(replies)
            )
            shares = cumulative_curve(raw, thresholds), cumulative_curve(corrected, thresholds)
            curves += [
                which | dict(zip(("error", "share", "corrected_share"), values))
                for values in zip(thresholds, *shares)
            ]
    pair, photos = {s: workers[s] for s in ("sdm", "dlib")}, as_files(sets["bioid"][::15], "")
    all_faces = [
        {"min_face": size, "system": system} | timing(replies)
        for size in (30, 40, 80)
        for system, replies in run(pair, photos, min_face=size).items()
    ]
    for title, table in ("peers", rows), ("peers_curves", curves), ("peers_all_faces", all_faces):
        Table(table).write(RESULTS / f"{title}.csv")
    print(Table(rows), Table(all_faces), sep="\n\n")
    for worker in workers.values():
        worker.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
