"""An autopilot on stock pymodbus, written from docs/modbus.md. It imports nothing of `hil`.

Arguments: rtu or tcp, its own role, the port, and optionally `dies` for a control task that stops
while the Modbus stack goes on answering.
"""

import asyncio
import struct
import sys
import time

from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.exceptions import ModbusException
from pymodbus.server import ModbusSerialServer, ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice


def steer(registers):
    """The registers 100 to 103 that answer the registers 0 to 13."""
    state = struct.unpack(">HHI5f", struct.pack(">14H", *registers))
    sequence, _, ship_ms, heading, yaw_rate, _, setpoint, _ = state
    if "dies" in sys.argv and ship_ms > 500:
        return None
    error = (setpoint - heading + 180) % 360 - 180
    order = max(-35, min(35, 2 * error - 0.5 * yaw_rate))
    return list(struct.unpack(">4H", struct.pack(">HHf", sequence, 0, order)))


async def serve(kind, port):
    async def on_request(function, start, address, count, registers, written):
        if written and address == 0 and (answer := steer(written)):
            registers[100:104] = answer

    memory = SimData(0, count=120, values=0, datatype=DataType.REGISTERS)
    device = SimDevice(id=1, simdata=[memory], action=on_request)
    if kind == "rtu":
        server = ModbusSerialServer(device, port=port, baudrate=115200)
    else:
        server = ModbusTcpServer(device, address=("127.0.0.1", int(port)))
    await server.serve_forever()


def poll(kind, port):
    if kind == "rtu":
        client = ModbusSerialClient(port, baudrate=115200, timeout=1)
    else:
        client = ModbusTcpClient("127.0.0.1", port=int(port), timeout=1)
    while True:
        try:
            if answer := steer(client.read_holding_registers(0, count=14).registers):
                client.write_registers(100, answer)
        except ModbusException:
            client.close()
        time.sleep(0.001)


if __name__ == "__main__":
    kind, role, port = sys.argv[1:4]
    if role == "server":
        asyncio.run(serve(kind, port))
    else:
        poll(kind, port)
