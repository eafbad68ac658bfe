"""The base of every table in a config."""

from typing import Annotated, Any

import msgspec

Positive = Annotated[float, msgspec.Meta(gt=0)]
NotNegative = Annotated[float, msgspec.Meta(ge=0)]
Bearing = Annotated[float, msgspec.Meta(ge=-360, le=360)]


class Settings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """One table of a config, in the user's units.

    The string under each field is its entry in the config reference and the JSON Schema.
    The loader has already refused unknown keys, wrong types, NaN and infinity.
    """

    def check(self) -> None:
        """Raise `SettingError` for what the types cannot express."""

    def given(self) -> dict[str, Any]:
        """The keys that are not None."""
        return {k: v for k, v in msgspec.structs.asdict(self).items() if v is not None}
