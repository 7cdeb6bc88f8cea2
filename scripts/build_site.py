"""Build the book and the manual as a static site: python scripts/build_site.py FOLDER"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

ROOT = Path(__file__).parents[1]


def build(target: Path) -> int:
    """Copy the pages to one place, in the repository's layout, and run Sphinx. A warning fails."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        patterns = (
            "*.md",
            "docs/*",
            "course/*.md",
            "data/*.md",
            "notebooks/*.ipynb",
            "notebooks/*/*.ipynb",
        )
        for file in (file for pattern in patterns for file in ROOT.glob(pattern)):
            if file.is_file() and ".ipynb_checkpoints" not in file.parts:
                copy = source / file.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
                if copy.suffix == ".ipynb":
                    describe_widgets(copy)
        shutil.copytree(ROOT / "docs" / "site", source, dirs_exist_ok=True)
        (source / "reference.rst").write_text(api_reference(), encoding="utf-8")
        options = ["--fail-on-warning", "--quiet", "--doctree-dir", str(Path(scratch, "trees"))]
        return build_main([*options, str(source), str(target)])


def describe_widgets(path: Path) -> None:
    """A widget's still picture has its alt text as plain text. The site wants it on the cell."""
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                cell.metadata.setdefault("mystnb", {"image": {"alt": output.data["text/plain"]}})
    nbformat.write(notebook, path)


def api_reference() -> str:
    """Every module of the package, with its docstrings."""
    page = "API reference\n=============\n"
    for file in sorted((ROOT / "lmkbook").rglob("[a-z]*.py")):
        module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
        if not re.search(r"\.(cli|experiments|arrays)\b", module):
            page += f"\n{module}\n{'-' * len(module)}\n\n.. automodule:: {module}\n   :members:\n"
    return page


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1])))
