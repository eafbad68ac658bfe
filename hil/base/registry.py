"""Tables of parts that load on demand, and that other packages extend by entry point."""

from pkgutil import resolve_name
from typing import Generic, TypeVar, cast

T = TypeVar("T")


class Registry(Generic[T]):
    def __init__(self, entry_point_group: str, built_in: dict[str, str]) -> None:
        self._group = entry_point_group
        self.built_in = built_in

    def names(self) -> list[str]:
        return list(self.built_in | self._installed())

    def get(self, name: str) -> T | None:
        target = self.built_in.get(name) or self._installed().get(name)
        return cast(T, resolve_name(target)) if target else None

    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # slow, and built-in names never get here

        return {entry.name: entry.value for entry in entry_points(group=self._group)}
