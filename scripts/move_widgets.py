"""Run a chapter as a script, and move every control of every widget to both ends.

    python scripts/move_widgets.py notebooks/05_svm.py

It prints one JSON object with the chapter's time and each move's, and fails on any error. The
tests and the speed benchmark both use it.
"""

import contextlib
import datetime
import io
import json
import sys
import time
from pathlib import Path

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

from lmkbook.plots import widgets


def upload_of(name, content):
    when = datetime.datetime.now(datetime.UTC)
    return (
        {
            "name": name,
            "type": "",
            "size": len(content),
            "content": memoryview(content),
            "last_modified": when,
        },
    )


def extremes(control):
    if isinstance(control, ipywidgets.FileUpload):
        blank = io.BytesIO()
        Image.fromarray(np.zeros((60, 60), np.uint8)).save(blank, "png")
        return [upload_of("notes.txt", b"no photo"), upload_of("blank.png", blank.getvalue())]
    if hasattr(control, "options"):
        values = control._options_values
        return values if len(values) <= 4 else [values[0], values[-1]]
    return [control.min, control.max] if hasattr(control, "min") else [False, True]


def move_all(explorer):
    """Yield the milliseconds of each redraw. It is called directly, so no error is hidden."""
    for name, control in explorer.controls.items():
        start_value = control.value
        if not explorer.button.description:
            control.unobserve(explorer.refresh, "value")
        for value in extremes(control):
            control.value = value
            start = time.perf_counter()
            explorer.refresh()
            ms = 1000 * (time.perf_counter() - start)
            refused = explorer.message.value.startswith(widgets.REFUSAL)
            is_upload = isinstance(control, ipywidgets.FileUpload)
            assert explorer.picture.value or explorer.message.value, f"{name} = {value}: nothing"
            assert is_upload or not refused, f"{name} = {value}: {explorer.message.value}"
            yield {
                "control": name,
                "ms": round(ms),
                "waits": is_upload or bool(explorer.button.description),
            }
        control.value = start_value


def main(chapter):
    plt.switch_backend("agg")
    explorers = []
    widgets.display = explorers.append
    plt.show = lambda: plt.close("all")
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(Path(chapter).read_text("utf-8"), chapter, "exec"), {"__name__": "__main__"})
        seconds = time.perf_counter() - start
        moves = [list(move_all(explorer)) for explorer in explorers]
    print(json.dumps({"seconds": round(seconds, 1), "widgets": moves}))


if __name__ == "__main__":
    main(sys.argv[1])
