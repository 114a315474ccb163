"""Cutting a triggered tap out of the ring, by the model's onset rule, and judging the strike."""

from utime import ticks_us

from tapper_firmware import quality
from tapper_firmware.frontend import zeros
from tapper_firmware.swings import copy_out, first_swing_of, largest_swing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from tapper_firmware.trigger import Trigger


class Cutter:
    """The peak is the largest swing up to the tap's own last sample, so it is not tied to the trigger."""

    def __init__(self, rule: "dict[str, int]") -> None:
        self._lag = rule["lag"]
        self._rise = rule["rise"]
        self._before = rule["before"]
        self._after = rule["after"]
        self.samples = zeros("H", self._before + self._after)
        self.envelope = zeros("i", quality.ENVELOPE_BLOCKS)
        self.onset = 0
        self.peak = 0
        self.noticed_us = 0  # when the last sample was seen to be in,
        self.behind = 0  # and how many more had come by then

    def cut(self, trigger: "Trigger") -> str:
        """Waits for the last sample, fills `samples` and returns the strike's status. Allocates nothing."""
        capture = trigger.capture
        mask = len(capture.ring) - 1
        self._follow(trigger, mask)
        first, end = self.onset - self._before, self.onset + self._after
        self.behind = capture.position() - end
        self.noticed_us = ticks_us()
        clipped = copy_out(first, 0, capture.ring, mask, self.samples, len(self.samples), capture.top)
        if capture.lost() or capture.position() - min(first, self.onset - self._rise) > mask:
            return quality.LOST
        if first < trigger.clear_from or end > trigger.clear_until:
            return quality.EARLY
        if clipped:
            return quality.CLIPPED
        if quality.is_weak(self.peak, trigger.noise):
            return quality.WEAK
        return quality.DOUBLE if quality.is_double(self.envelope, self.peak) else quality.OK

    def waveform(self, trigger: "Trigger") -> "array | None":
        """More of the last tap than the model uses, so that a later model can frame it differently."""
        capture = trigger.capture
        size = len(capture.ring)
        count = min(size >> 1, 4 * self._after)
        before = max(count >> 3, self._before)
        first = max(self.onset - before, trigger.clear_from)
        end = min(first + max(count, before + self._after), trigger.clear_until)
        capture.wait(end)
        samples = zeros("H", max(end - first, 0))
        copy_out(first, 0, capture.ring, size - 1, samples, len(samples), capture.top)
        return samples if capture.position() - first < size and not capture.lost() else None

    def _follow(self, trigger: "Trigger", mask: int) -> None:
        """Measures the envelope as the samples come in, and starts again whenever it finds a larger peak."""
        capture, lag, block = trigger.capture, self._lag, self._after // quality.ENVELOPE_BLOCKS
        ring, first, swing = capture.ring, trigger.block_from, trigger.peak
        self.peak = 0
        while swing > self.peak:
            self.peak = swing
            peak_at = first_swing_of(first, 0, ring, mask, swing, lag)
            earliest = max(peak_at - self._rise, trigger.clear_from, lag)
            level = (swing + quality.ONSET_RATIO - 1) // quality.ONSET_RATIO
            self.onset = first = first_swing_of(earliest, 0, ring, mask, level, lag)
            for index in range(quality.ENVELOPE_BLOCKS):
                capture.wait(first + block)
                self.envelope[index] = swing = largest_swing(first, 0, ring, mask, first + block, lag)
                if swing > self.peak:
                    break
                first += block
