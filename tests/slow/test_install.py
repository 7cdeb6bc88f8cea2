"""The wheel works away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]
PROGRAM = """
import json, lmkbook
from lmkbook.files import copy_book
from pathlib import Path
photo = lmkbook.portrait()
print(json.dumps({
    "from": lmkbook.__file__,
    "faces": [len(lmkbook.load_model(m).detect(photo)) for m in ("mkl", "fdpca", "sdm")],
    "practice": lmkbook.load_dataset("practice")[0].image.shape,
    "results": len(lmkbook.load_results("peers")),
    "chapters": copy_book(Path("chapters"))[0],
}))
"""


def test_the_wheel_holds_models_results_and_chapters(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    install = [
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--target",
        "installed",
        wheel,
    ]
    subprocess.run([sys.executable, "-m", *install], cwd=tmp_path, check=True)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    found = json.loads(
        subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=env)
    )
    assert Path(found["from"]).is_relative_to(tmp_path)
    assert found["faces"] == [1, 1, 1] and found["practice"] == [224, 224, 3]
    assert found["results"] == 15 and found["chapters"] == 30
