"""Ship models. A new one is a file and a line here, or an entry point in `hil.ships`."""

from hil.base.registry import Registry
from hil.plant.ships.interface import ShipSettings

SHIPS: Registry[type[ShipSettings]] = Registry(
    "hil.ships",
    {
        "nomoto1": "hil.plant.ships.nomoto:Nomoto1Settings",
        "nomoto2": "hil.plant.ships.nomoto2:Nomoto2Settings",
        "norrbin": "hil.plant.ships.nomoto:NorrbinSettings",
        "clarke": "hil.plant.ships.clarke:ClarkeSettings",
        "abkowitz": "hil.plant.ships.abkowitz:AbkowitzSettings",
        "mmg": "hil.plant.ships.mmg:MmgSettings",
        "rigid-body": "hil.plant.ships.rigid_body.settings:RigidBodySettings",
        "fmu": "hil.plant.ships.fmu.settings:FmuSettings",
    },
)
