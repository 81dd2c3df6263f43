"""Devices by name. Each kind's libraries are imported only when it is asked for."""

from qtrigger.core.extras import require
from qtrigger.quantum.devices.base import Device
from qtrigger.quantum.devices.local import LocalDevice


def open_device(name: str) -> Device:
    if name == LocalDevice.name:
        return LocalDevice()
    if "." not in name and name.lower().startswith(("fake", "ibm")):
        for module in ("qiskit_ibm_runtime", "qiskit_aer"):
            require(module, "ibm")
        from qtrigger.quantum.devices.fake import FakeDevice
        from qtrigger.quantum.devices.ibm import IbmDevice

        return FakeDevice(name) if name.lower().startswith("fake") else IbmDevice(name.lower())
    from qtrigger.quantum.devices.plugins import PennyLaneDevice

    return PennyLaneDevice(name)
