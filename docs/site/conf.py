"""Sphinx's settings. scripts/build_site.py puts this file above copies of the pages."""

import re

project = html_title = "lmkbook"
author = "The lmkbook authors"
copyright = "2027, the lmkbook authors"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
html_theme = "sphinx_book_theme"
nb_execution_mode = "off"  # the committed outputs are tested, and show each widget's still picture
myst_enable_extensions = ["dollarmath", "amsmath"]
myst_heading_anchors = 3
autodoc_mock_imports = ["onnx", "torch"]
autodoc_member_order = "bysource"
autodoc_typehints = "none"
default_role = "literal"
napoleon_use_ivar = True
autodoc_default_options = {"exclude-members": "set_score_request"}  # scikit-learn adds it


def plain_types(app, what, name, obj, options, lines):
    """Types such as "(points, 2) array" are words, not names to link to."""
    for i, line in enumerate(lines):
        lines[i] = re.sub(r"^(:(?:var|r)?type[^:]*:) ([^`]+)$", r"\1 ``\2``", line)


def setup(app):
    app.connect("autodoc-process-docstring", plain_types, priority=600)  # after napoleon
