"""Install the package and leave your own OpenCV alone: python scripts/install_without_opencv.py

Every build of OpenCV unpacks into the same folder, cv2, and pip cannot be told that any will do.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    others = [need for need in needs if not need.startswith("opencv")]
    install = [sys.executable, "-m", "pip", "install"]
    sys.exit(subprocess.call(install + others) or subprocess.call([*install, "--no-deps", ROOT]))
