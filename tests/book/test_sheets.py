"""Every solution passes, every blank fails, and every wrong answer is told what is wrong."""

import re
import tomllib
from functools import cache

import matplotlib.pyplot as plt
import nbformat
import pytest
from make_sheets import ROOT, SOURCES, STUDENTS, instructor_sheet, student_sheet

sheets = pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)


def grade_id(cell):
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def is_answer(cell):
    return cell.metadata.get("nbgrader", {}).get("solution", False)


@cache
def exercises(source):
    """For each exercise: the names that the given cells have defined, its answer and check."""
    names, found, cells = {}, {}, code_cells(instructor_sheet(source))
    by_id = {grade_id(cell): cell.source for cell in cells}
    for cell in cells:
        if is_answer(cell):
            found[grade_id(cell)] = dict(names), cell.source, by_id[f"{grade_id(cell)}-check"]
        elif not cell.metadata.get("nbgrader", {}).get("grade"):
            exec(cell.source, names)  # this fails if a given cell needs an answer
    return found


def attempt(source, name, answer):
    names, _, check = exercises(source)[name]
    exec(f"{answer}\n{check}", dict(names))


@pytest.fixture(autouse=True)
def no_windows(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))


@sheets
def test_solutions_pass_alone_and_in_order(source):
    assert len(exercises(source)) >= 3
    for name, (_, solution, _) in exercises(source).items():
        attempt(source, name, solution)
    exec("\n".join(cell.source for cell in code_cells(instructor_sheet(source))), {})


@sheets
def test_blanks_fail(source):
    for cell in filter(is_answer, code_cells(student_sheet(source))):
        assert "SOLUTION" not in cell.source
        with pytest.raises(NotImplementedError):
            attempt(source, grade_id(cell), cell.source)


@sheets
def test_wrong_answers_are_told_why(source):
    file = ROOT / "course" / "wrong_answers" / f"{source.stem}.toml"
    wrong = tomllib.loads(file.read_text(encoding="utf-8"))
    assert wrong.keys() == exercises(source).keys()
    for name, answers in wrong.items():
        for answer in answers:
            with pytest.raises(AssertionError, match=re.escape(answer["says"])):
                attempt(source, name, answer["code"])


@sheets
def test_the_students_sheet_is_current_and_linked(source):
    committed = nbformat.read(STUDENTS / f"{source.stem}.ipynb", 4)
    assert committed == student_sheet(source), "run `python scripts/make_sheets.py`"
    chapter = (ROOT / "notebooks" / source.name).read_text(encoding="utf-8")
    assert f"(exercises/{source.stem}.ipynb)" in chapter


def test_there_are_forty_marked_by_difficulty():
    assert [int(source.stem[:2]) for source in SOURCES] == list(range(2, 15))
    text = "".join(source.read_text(encoding="utf-8") for source in SOURCES)
    assert len(re.findall(r"## Exercise \d+\.\d ★{1,3} ", text)) == text.count('-check"') >= 40
