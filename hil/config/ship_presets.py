"""The two cases in which the layers choose a ship preset that nobody named."""

from collections.abc import Mapping, Sequence
from typing import Any

from hil.base.errors import SettingError, suggest
from hil.config.decode import spelled
from hil.config.sources import Layer, find, presets, read_layer

_LINEAR_KEYS = {
    *("k", "t1", "t2", "t3", "k_prime", "t1_prime", "t2_prime", "t3_prime"),
    *("speeds_kn", "design_speed_kn"),
}
_LINEAR_CHOICES = {("model", "nomoto2"), ("method", "bilinear")}


def default_ship(layers: Sequence[Layer]) -> list[Layer]:
    """The preset that the key `default_ship` puts under all layers, if none gives a model."""
    tables = [_lower_case(layer.table) for layer in layers]
    names = [table["default_ship"] for table in tables if "default_ship" in table]
    if not (names and names[-1]) or any("model" in _ship_table(layer) for layer in layers):
        return []
    if not (preset := spelled(str(names[-1]), presets())):
        raise SettingError("default_ship", f"is not a preset. {suggest(str(names[-1]), presets())}")
    return [read_layer(presets()[preset])._replace(name=preset)]


def with_linear_presets(layers: Sequence[Layer]) -> list[Layer]:
    """A nonlinear preset has no K or time constants. If a later layer gives one, the preset NAME
    becomes NAME-linear."""
    last = max((index for index, layer in enumerate(layers) if _is_linear(layer)), default=0)
    return [*map(_linear_form, layers[:last]), *layers[last:]]


def _is_linear(layer: Layer) -> bool:
    return any(
        key in _LINEAR_KEYS or (key, str(value).lower()) in _LINEAR_CHOICES
        for key, value in _ship_table(layer).items()
    )


def _linear_form(layer: Layer) -> Layer:
    name, known = layer.name.lower(), presets()
    is_preset = f"{name}-linear" in known and find(layer.name) == known[name]
    return read_layer(f"{name}-linear") if is_preset else layer


def _ship_table(layer: Layer) -> dict[str, Any]:
    ship = _lower_case(layer.table).get("ship")
    return _lower_case(ship) if isinstance(ship, Mapping) else {}


def _lower_case(table: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in table.items()}
