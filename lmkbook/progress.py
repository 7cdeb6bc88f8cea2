"""Progress bars for long work."""

import os
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar in a terminal or a notebook once the loop has run for a second, then clear it."""
    if os.environ.get("TQDM_DISABLE"):  # tqdm's own switch, which its notebook bar overlooks
        return items
    if "ipykernel" in sys.modules:
        from tqdm.auto import tqdm

        return tqdm(items, label, total, leave=False, delay=1)
    from tqdm import tqdm as text_bar

    return text_bar(items, label, total, leave=False, delay=1, disable=None)
