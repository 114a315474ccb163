"""What differs from chip to chip. Each port is a module with the four classes described here."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    class Capture(Protocol):
        """Made with (wiring, rate_hz, ring size), and released by `close`."""

        ring: Any  # unsigned 16-bit samples; its length is a power of two
        rate_hz: int
        top: int  # the largest code

        def start(self) -> None: ...
        def stop(self) -> None: ...
        def position(self) -> int:
            """How many samples have been written since `start`."""

        def wait(self, position: int) -> None: ...
        def lost(self) -> bool:
            """Whether a sample was dropped since this was last asked."""

    class Coil(Protocol):
        """Made with its pin."""

        def pulse(self, duration_ms: int) -> None:
            """Returns at once. The pulse must end whatever the program does next."""

        def off(self) -> None: ...

    class Watchdog(Protocol):
        def feed(self) -> None: ...
        def stop(self) -> None: ...

    class Console(Protocol):
        def read(self) -> int:
            """The next byte, or -1 if there is none."""

        def write(self, data: bytes) -> None: ...
