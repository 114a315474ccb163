"""MicroPython's own serial console."""

import select
import sys


class Console:
    def __init__(self) -> None:
        poller = select.poll()
        poller.register(sys.stdin, select.POLLIN)
        self._ready = poller.ipoll  # type: ignore[attr-defined]
        self._read_into = sys.stdin.buffer.readinto  # type: ignore[union-attr]
        self._byte = bytearray(1)
        self.write = sys.stdout.buffer.write

    def wait(self, timeout_ms: int) -> bool:
        for _ in self._ready(timeout_ms):
            return True
        return False

    def read(self) -> int:
        for _ in self._ready(0):
            self._read_into(self._byte)
            return self._byte[0]
        return -1
