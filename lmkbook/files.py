"""Writing files safely, and finding those that come with the package."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lmkbook.errors import InputError

PACKAGE = Path(__file__).parent
PRETRAINED = PACKAGE / "pretrained"
# A wheel carries notebooks/ and data/results/ inside the package; a checkout has them beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error
