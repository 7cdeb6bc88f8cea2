"""The `lmkbook` command."""

from lmkbook.cli.commands import main

__all__ = ["main"]
