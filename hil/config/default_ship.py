"""The ship preset that `default_ship` puts under all layers, if none of them gives a model."""

from collections.abc import Mapping

from hil.base.errors import SettingError, suggest
from hil.config.decode import spelled
from hil.config.sources import Layer, presets, read_layer


def default_ship(layers: list[Layer]) -> list[Layer]:
    tables = [{str(key).lower(): value for key, value in each.table.items()} for each in layers]
    ships = [ship for table in tables if isinstance(ship := table.get("ship"), Mapping)]
    names = [table["default_ship"] for table in tables if "default_ship" in table]
    if not (names and names[-1]) or any(spelled("model", ship) for ship in ships):
        return []
    if not (preset := spelled(str(names[-1]), presets())):
        raise SettingError("default_ship", f"is no preset. {suggest(str(names[-1]), presets())}")
    return [read_layer(presets()[preset])._replace(name=preset)]
