"""For the places where Anki has no hook."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def surround(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` is called in the method's place, and gets it as `_old`."""
    if original := getattr(owner, name, None):
        setattr(owner, name, lambda *args, **kwargs: wrapper(*args, _old=original, **kwargs))
    else:
        print(f"Cardwright: this Anki has no {name}")
