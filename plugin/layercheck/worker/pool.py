"""One worker per backend, started when first wanted."""

from layercheck.worker.client import Worker


class Workers(dict[str, Worker]):
    def __missing__(self, backend: str) -> Worker:
        self[backend] = Worker(backend)
        return self[backend]

    def close(self) -> None:
        while self:
            self.popitem()[1].close()
