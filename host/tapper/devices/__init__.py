"""A real board, the emulated one and the simulated one, behind one interface."""

from tapper.devices.base import Device


def open_device(name: str | None = None) -> Device:
    """`name` is sim, emu, a serial port or a pyserial URL. With none, the one board that is plugged in."""
    if name == "sim":
        from tapper.devices.sim import Sim

        return Sim()
    if name == "emu":
        from tapper.devices.emu import Emu

        return Emu()
    from tapper.devices.serial_port import SerialPort, find_port

    return SerialPort(name or find_port())
