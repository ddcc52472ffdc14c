"""The dict that `_prepare_input` is given."""

from collections.abc import Iterable, KeysView
from typing import Any

from layercheck.core.model import Shape


class InputShape(list[int | None]):
    """A list that also equals the same tuple, because tests compare shapes with both."""

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, list | tuple) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return InputShape(item) if isinstance(index, slice) else item


class InputsInfo(dict[str, Any]):
    """Shapes by input. 'x' and 'x:0' are the same key, and iteration shows each input once."""

    @classmethod
    def of(cls, shapes: Iterable[tuple[str, Shape]]) -> "InputsInfo":
        return cls({name: None if shape is None else InputShape(shape) for name, shape in shapes})

    def _stored(self, key: Any) -> Any:
        spellings = (key, f"{key}:0", key.removesuffix(":0")) if isinstance(key, str) else (key,)
        return next((spelling for spelling in spellings if dict.__contains__(self, spelling)), key)

    def __getitem__(self, key: str) -> Any:
        return super().__getitem__(self._stored(key))

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(self._stored(key), value)

    def __delitem__(self, key: str) -> None:
        super().__delitem__(self._stored(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._stored(key))

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(self._stored(key), default)

    def pop(self, key: str, *default: Any) -> Any:
        return super().pop(self._stored(key), *default)

    def keys(self) -> Any:
        return KeysView(self)

    def copy(self) -> "InputsInfo":
        return InputsInfo(self)
