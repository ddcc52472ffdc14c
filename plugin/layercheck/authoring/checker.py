"""What a way of writing tests needs from whatever runs them."""

from typing import Protocol

from layercheck.core.judge import OwnComparison
from layercheck.graphs.cases import Draft


class Checker(Protocol):
    @property
    def seed(self) -> int: ...

    def check(self, draft: Draft, own_comparison: OwnComparison | None = None, precision: str | None = None) -> None:
        """Fails the test unless the backend agrees with TensorFlow, or is known not to."""

    def check_model(self, draft: Draft) -> None:
        """As `check`, but an unexpected failure is traced to the node that causes it."""
