"""Under --layer-fuse, xdist hands out whole blocks of tests, so that no two workers fuse the same cases."""

from typing import Any

from xdist.scheduler import LoadScheduling

from layercheck.pytest_plugin.settings import FUSED_BLOCK


class BlockScheduling(LoadScheduling):  # type: ignore[misc]
    def _send_tests(self, node: Any, num: int) -> None:
        # A worker keeps its last test until it gets more, so the next block comes before the current one ends.
        if num > 0 and self.pending:
            super()._send_tests(
                node,
                FUSED_BLOCK - self.pending[0] % FUSED_BLOCK if len(self.node2pending[node]) < FUSED_BLOCK // 8 else 0,
            )
