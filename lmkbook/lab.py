"""JupyterLab, set up for the book: python -m lmkbook.lab [JupyterLab's arguments]

This module is also a server extension, for a JupyterLab that something else starts.
"""

import os
import sys
import sysconfig
from collections.abc import Sequence
from typing import Any

WIDGET = "application/vnd.jupyter.widget-view+json"
# A longer message cuts the line to the kernel without a word. This is more than a browser reads
# from one file, so every upload arrives, and one that is too large can be told so.
MAX_MESSAGE_BYTES = 2**32


def launch(arguments: Sequence[str]) -> None:
    """Run JupyterLab until it is shut down, with `lmkbook` on the PATH of its terminals."""
    from jupyterlab.labapp import LabApp

    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")  # this environment's kernel
    # Unless it is given a shell, Jupyter may start a login shell, which resets the PATH.
    terminal = {} if os.name == "nt" else {"shell_command": [os.environ.get("SHELL") or "sh"]}
    extensions = [
        f"--ServerApp.jpserver_extensions={e}=True" for e in ("jupyterlab", "lmkbook.lab")
    ]
    LabApp.initialize_server([*extensions, *arguments], terminado_settings=terminal).start()


def keep_stills(model: dict[str, Any], **_: Any) -> None:
    """Before a notebook is saved, leave each widget's still picture in place of the widget.

    A widget dies with its kernel, and JupyterLab would then show an error, not the picture.
    """
    notebook = model.get("content") if model.get("type") == "notebook" else None
    if notebook and "widgets" not in notebook.get("metadata", {}):  # their state is not saved
        for cell in notebook.get("cells", []):
            for output in cell.get("outputs", []):
                output.get("data", {}).pop(WIDGET, None)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": "lmkbook.lab"}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(keep_stills)
    server.web_app.settings.setdefault("websocket_max_message_size", MAX_MESSAGE_BYTES)
    server.max_buffer_size = MAX_MESSAGE_BYTES  # some browsers send a message in one piece


if __name__ == "__main__":
    launch(sys.argv[1:])
