"""A nonlinear preset has no K or time constants. A layer that gives one means its linear form."""

from collections.abc import Mapping, Sequence

from hil.config.sources import Layer, find, presets, read_layer

_LINEAR_KEYS = {
    *("k", "t1", "t2", "t3", "k_prime", "t1_prime", "t2_prime", "t3_prime"),
    *("speeds_kn", "design_speed_kn"),
}
_LINEAR_CHOICES = {("model", "nomoto2"), ("method", "bilinear")}


def with_linear_presets(layers: Sequence[Layer]) -> list[Layer]:
    """The same layers, with NAME-linear for a preset NAME that a later layer treats as linear."""
    last = max((index for index, layer in enumerate(layers) if _is_linear(layer)), default=0)
    return [*map(_linear_form, layers[:last]), *layers[last:]]


def _is_linear(layer: Layer) -> bool:
    return any(
        str(key).lower() in _LINEAR_KEYS
        or (str(key).lower(), str(value).lower()) in _LINEAR_CHOICES
        for name, table in layer.table.items()
        if str(name).lower() == "ship" and isinstance(table, Mapping)
        for key, value in table.items()
    )


def _linear_form(layer: Layer) -> Layer:
    name, known = layer.name.lower(), presets()
    is_preset = f"{name}-linear" in known and find(layer.name) == known[name]
    return read_layer(f"{name}-linear") if is_preset else layer
