"""Draws the error per layer as one HTML file that needs no other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from layercheck.models.examination import Examination
from layercheck.scoreboard.document import printable

LOWEST, HIGHEST = -9, 1
"""The powers of ten on the chart. Zero has a row below them, and what is not finite has one above."""


@dataclass(frozen=True)
class Chart:
    layers: int
    left = 76
    right = 1080
    top = 14
    row = 24
    bottom = top + row * (HIGHEST - LOWEST + 2)

    def x(self, position: int) -> float:
        return round(self.left + (self.right - self.left) * (position - 0.5) / self.layers, 1)

    def y(self, error: float) -> float:
        if error == 0 or math.isinf(error):
            return self.top if error else self.bottom
        return round(self.top + self.row * (1 + HIGHEST - min(max(math.log10(error), LOWEST), HIGHEST)), 1)

    @property
    def levels(self) -> list[float]:
        return [0.0, *(10.0**power for power in range(LOWEST + 1, HIGHEST + 1, 2)), math.inf]

    @property
    def positions(self) -> list[int]:
        return sorted({max(1, self.layers * share // 5) for share in range(6)})


def render_page(name: str, examinations: Sequence[Examination]) -> str:
    templates = Environment(loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"amount": _amount, "printable": printable}
    return templates.get_template("page.html.j2").render(name=name, examinations=examinations, Chart=Chart)


def _amount(error: float | None, digits: int = 1) -> str:
    if error is None:
        return "not measured"
    return "unlike" if math.isinf(error) else f"{error:.{digits}e}" if error else "exact"
