"""What a way of writing tests needs from whatever runs them."""

from typing import Protocol

from layercheck.core.judge import OwnComparison
from layercheck.core.target import Target
from layercheck.graphs.cases import Draft


class CheckRunner(Protocol):
    @property
    def seed(self) -> int: ...

    def target_for(self, device: object, precision: object) -> Target:
        """The test's own target, with what isn't None in its place. One that doesn't exist breaks the test."""

    def check(self, draft: Draft, own_comparison: OwnComparison | None = None, target: Target | None = None) -> None:
        """Fails the test unless the backend agrees with TensorFlow, or is known not to."""

    def check_model(self, draft: Draft) -> None:
        """As `check`, but an unexpected failure is traced to the node that causes it."""
