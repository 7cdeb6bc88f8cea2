"""Make the students' sheets from course/sheets, or with --course FOLDER, a course for nbgrader."""

import argparse
from pathlib import Path

import jupytext
import nbformat
from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions, LockCells

ROOT = Path(__file__).parents[1]
SOURCES = sorted((ROOT / "course" / "sheets").glob("*.py"))
STUDENTS = ROOT / "notebooks" / "exercises"
CONFIG = """c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "lmkbook"
# A cell that runs longer is interrupted and earns nothing. The cells after it are still marked.
c.Execute.timeout = 60
"""


def instructor_sheet(source: Path) -> nbformat.NotebookNode:
    """The sheet with its solutions."""
    notebook = jupytext.read(source)
    notebook.metadata = nbformat.from_dict({"kernelspec": notebook.metadata.kernelspec})
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata.pop("lines_to_next_cell", None)
    return notebook


def student_sheet(source: Path) -> nbformat.NotebookNode:
    """The sheet as nbgrader would hand it out."""
    notebook = instructor_sheet(source)
    for step in LockCells(), ClearSolutions(), ClearHiddenTests():
        notebook, _ = step.preprocess(notebook, {})
    return notebook


def make_course(folder: Path) -> None:
    """One assignment a sheet. A file that is already there is left alone."""
    files = {folder / "nbgrader_config.py": CONFIG} | {
        folder / "source" / each.stem / f"{each.stem}.ipynb": nbformat.writes(
            instructor_sheet(each)
        )
        for each in SOURCES
    }
    for path, text in files.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--course", type=Path, metavar="FOLDER")
    if folder := parser.parse_args().course:
        make_course(folder)
    else:
        for source in SOURCES:
            nbformat.write(student_sheet(source), STUDENTS / f"{source.stem}.ipynb")
