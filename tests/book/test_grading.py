"""nbgrader, for real: from generating an assignment to the exported marks."""

import csv
import subprocess
import sys

import nbformat
from make_sheets import SOURCES, instructor_sheet, make_course


def test_full_half_done_blank_and_never_ending_submissions(tmp_path):
    def nbgrader(*words):
        done = subprocess.run(
            [sys.executable, "-m", "nbgrader", *words], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr

    make_course(tmp_path)
    name, cells = SOURCES[0].stem, instructor_sheet(SOURCES[0]).cells
    nbgrader("generate_assignment", "*")
    assert len(list(tmp_path.glob("release/*/*.ipynb"))) == len(SOURCES)

    graded = {
        cell.metadata.nbgrader.grade_id: cell for cell in cells if "nbgrader" in cell.metadata
    }
    solutions = {
        key: cell.source for key, cell in graded.items() if cell.metadata.nbgrader.solution
    }
    points = [graded[f"{key}-check"].metadata.nbgrader.points for key in solutions]
    first, half = next(iter(solutions)), len(solutions) // 2
    submissions = {
        "full": (solutions, sum(points)),
        "half": (dict(list(solutions.items())[:half]), sum(points[:half])),
        "blank": ({}, 0),
        "endless": (solutions | {first: "while True:\n    pass"}, sum(points[1:])),
    }
    for student, (answers, _) in submissions.items():
        sheet = nbformat.read(tmp_path / "release" / name / f"{name}.ipynb", 4)
        for cell in sheet.cells:
            cell.source = answers.get(
                cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source
            )
        (folder := tmp_path / "submitted" / student / name).mkdir(parents=True)
        nbformat.write(sheet, folder / f"{name}.ipynb")

    nbgrader("autograde", name, "--Execute.timeout=20")
    nbgrader("export")
    with (tmp_path / "grades.csv").open() as file:
        marks = {
            row["student_id"]: float(row["score"])
            for row in csv.DictReader(file)
            if row["assignment"] == name
        }
    assert marks == {student: expected for student, (_, expected) in submissions.items()}
