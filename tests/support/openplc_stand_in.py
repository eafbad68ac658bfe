"""Stands in for OpenPLC v3 with a PD law, on stock pymodbus.

%MDn is the holding registers from 2048 + 2n, high word first. The argument is its TCP port.
"""

import asyncio
import struct
import sys

from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice


async def on_request(function, start, address, count, registers, written):
    assert function in (3, 16)

    def md(n, kind):
        return struct.unpack(f">{kind}", struct.pack(">2H", *registers[2048 + 2 * n :][:2]))[0]

    if not written and md(1, "I") & 1:  # a scan has run since the last write
        error = (md(6, "f") - md(3, "f") + 180) % 360 - 180
        answer = struct.pack(">If", md(0, "I"), 1.5 * error - 10 * md(4, "f"))
        registers[2048 + 2 * 50 : 2048 + 2 * 52] = struct.unpack(">4H", answer)


async def serve():
    memory = SimData(0, count=2200, values=0, datatype=DataType.REGISTERS)
    device = SimDevice(id=1, simdata=[memory], action=on_request)
    await ModbusTcpServer(device, address=("127.0.0.1", int(sys.argv[1]))).serve_forever()


asyncio.run(serve())
