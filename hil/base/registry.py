"""Tables of parts that load on demand, and that other packages extend by entry point."""

from pkgutil import resolve_name
from typing import Generic, TypeVar, cast

from hil.base.errors import UsageError
from hil.base.text import printable

T = TypeVar("T")


class Registry(Generic[T]):
    def __init__(self, entry_point_group: str, built_in: dict[str, str]) -> None:
        self._group = entry_point_group
        self.built_in = built_in

    def names(self) -> list[str]:
        return list(self.built_in | self._installed())

    def get(self, name: str) -> T | None:
        if name in self.built_in:
            return cast(T, resolve_name(self.built_in[name]))
        target = self._installed().get(name)
        try:
            return cast(T, resolve_name(target)) if target else None
        except Exception as error:  # whatever another package does when it is imported
            raise UsageError(
                f"The plug-in {target} cannot be loaded: {error!r}. Fix it, or install it again."
            ) from error

    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # slow, and built-in names never get here

        return {entry.name: entry.value for entry in entry_points(group=self._group)}


def plug_in_fault(error: BaseException) -> str:
    """A message that names the plug-in in whose code this was raised. Empty if there is none."""
    from importlib.metadata import entry_points
    from traceback import walk_tb

    installed = entry_points()
    groups = (installed.select(group=name) for name in installed.groups if name.startswith("hil."))
    packages = {entry.module.partition(".")[0] for group in groups for entry in group} - {"hil"}
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if (package := frame.f_globals.get("__name__", "").partition(".")[0]) in packages:
            return printable(
                f"The plug-in {package} failed at {frame.f_code.co_filename}:{line} with "
                f"{error!r}. Fix that code. This says nothing of the autopilot."
            )
    return ""
