"""What the marine protocols, with their fixed messages, cannot carry."""

from hil.base.errors import Unperformable
from hil.link.protocols.interface import Context


def refuse_all_but_steering(protocol: str, context: Context) -> None:
    beyond = [f"a {c.name} order" for c in context.channels if c.name != "rudder"]
    beyond += [f"a target {need}" for need in ("station", "depth") if need in context.needs]
    if beyond:
        problem = f"{protocol} cannot carry {', '.join(beyond)}."
        raise Unperformable("link.protocol", f"{problem} Use text, modbus-rtu or modbus-tcp.")
