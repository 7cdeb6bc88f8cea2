"""Labels that cannot be right are refused with their cause, and those of hard photos are not."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lmkbook import POINTS, InputError, load_dataset
from lmkbook.datasets.practice import Look, practice_face

OWN = tuple(f"dot_{letter}" for letter in "abcdefghijklmnopqrstu")


@pytest.fixture
def table(run, held_out):
    def write(change=lambda shape: shape, names=POINTS, samples=held_out[:3]):
        rows = ["image,point,x,y"]
        for i, sample in enumerate(samples):
            Image.fromarray(sample.image).save(f"{i}.png")
            rows += [f"{i}.png,{n},{x},{y}" for n, (x, y) in zip(names, change(sample.shape))]
        Path("labels.csv").write_text("\n".join(rows))
        return "labels.csv"

    return write


@pytest.mark.parametrize(
    ("change", "names", "words"),
    [
        (lambda shape: shape / 224, POINTS, "between 0 and 1"),
        (lambda shape: shape * 4, POINTS, "another size"),
        (lambda shape: shape * 0.5, POINTS, "another size"),
        (lambda shape: shape * [1.3, 0.8], POINTS, "another size"),
        (lambda shape: shape * 0.5, OWN, "another size"),
        (lambda shape: shape[::-1], POINTS, "their order"),
        (lambda shape: shape[:, ::-1], POINTS, "x comes first"),
    ],
)
def test_labels_that_cannot_be_right(table, held_out, change, names, words):
    with pytest.raises(InputError, match=f"labels.csv: .*{words}"):
        load_dataset(table(change, names))
    unchecked = load_dataset("labels.csv", check=False)
    assert unchecked[0].shape == pytest.approx(change(held_out[0].shape))


@pytest.mark.parametrize("command", [["train", "sdm", "--out", "m.npz"], ["evaluate", "sdm"]])
def test_both_commands_say_so_in_one_line(run, table, command):
    result = run(*command, table(lambda shape: shape * 4))
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1 and "another size" in line and not Path("m.npz").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda sample: sample.transformed(angle=45),
        lambda sample: sample.transformed(angle=90),
        lambda sample: sample.transformed(angle=180),
        lambda sample: sample.transformed(shift=(115, 0)),
        lambda sample: sample.transformed(shift=(-100, -105)),
        lambda sample: practice_face(0, Look(yaw=45, pitch=20)),
        # The labelled face is blanked out, and someone else is not.
        lambda sample: sample.edited(lambda image: np.hstack([0 * image, image])),
    ],
)
@pytest.mark.parametrize("names", [POINTS, OWN])
def test_hard_photos_pass(table, held_out, change, names):
    assert len(load_dataset(table(names=names, samples=held_out[:2].map(change)))) == 2


def test_points_beside_the_face_and_a_few_slips_pass(table, held_out):
    assert len(load_dataset(table(lambda shape: shape[17:] + [35, 50], OWN))) == 3
    slipped = held_out[:1].map(lambda sample: replace(sample, shape=sample.shape[::-1]))
    assert len(load_dataset(table(samples=slipped + held_out[1:3]))) == 3
