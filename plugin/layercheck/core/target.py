"""Where a case runs."""

from typing import NamedTuple

PRECISIONS = ("FP32", "FP16")


class Target(NamedTuple):
    backend: str
    device: str = "CPU"
    precision: str = "FP32"

    def __str__(self) -> str:
        return "-".join(self)
