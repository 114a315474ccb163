"""Draws the schematic's sheets as SVG: `python -m hardware.schematic`."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import schemdraw
from schemdraw import elements as elm

from hardware.parts import FOLDER, OMIT, board_file, labels

Point = tuple[float, float]
CONTACT, AIR = labels("contact"), labels("air")
PINS = board_file("pico/board.toml")["pins"]
BATTERY_GPIO = 27
# The Pico's header, from pin 1. A dash is a pin that is no GPIO.
_HEADER = "0 1 - 2 3 4 5 - 6 7 8 9 - 10 11 12 13 - 14 15 16 17 - 18 19 20 21 - 22 - 26 27 - 28"


def _gpio(number: int) -> str:
    return f"GP{number}, pin {_HEADER.split().index(str(number)) + 1}"


def _name(ref: str) -> str:
    """Air's value is in brackets, unless only one profile has the part."""
    shown = dict.fromkeys(label for label in (CONTACT[ref], AIR[ref]) if label != OMIT)
    return f"{ref}\n" + (" [".join(shown) + "]" * (len(shown) - 1))


def across(symbol: elm.Element, ref: str, x: float, y: float, length: float = 2.5) -> None:
    symbol.endpoints((x, y), (x + length, y)).label(_name(ref), ofst=0.15)


def down(symbol: elm.Element, ref: str, x: float, y: float, grounded: bool = False) -> None:
    symbol.endpoints((x, y), (x, y - 2.5))
    note(_name(ref), x + 0.5, y - 1.25)
    if grounded:
        ground(x, y - 2.5)


def note(text: str, x: float, y: float, align: Literal["left", "center", "right"] = "left") -> None:
    elm.Label().right().at((x, y - 0.15)).label(text, halign=align, valign="center", ofst=0)


def wire(*points: Point) -> None:
    for start, end in pairwise(points):
        elm.Line().endpoints(start, end)


def dots(*points: Point) -> None:
    for point in points:
        elm.Dot().at(point)


def ground(x: float, y: float) -> None:
    elm.Ground().right().at((x, y))


def rail(name: str, x: float, y: float) -> None:
    elm.Vdd().right().at((x, y)).label(name)


def port(name: str, x: float, y: float, side: str) -> None:
    elm.Dot(open=True).at((x, y))
    note(name, x + (0.25 if side == "right" else -0.25), y, "left" if side == "right" else "right")


def opamp(section: str, x: float, y: float) -> tuple[Point, Point]:
    """Puts the + input at (x, y), and returns the - input and the output."""
    plus, minus, out = {"A": "3 2 1", "B": "5 6 7", "C": "10 9 8", "D": "12 13 14"}[section].split()
    amp = elm.Opamp(leads=True).right().flip().anchor("in2").at((x, y))
    (minus_x, minus_y), (out_x, out_y) = amp.in1, amp.out
    note(plus, x + 0.2, y + 0.25, "center")
    note(minus, x + 0.2, minus_y + 0.25, "center")
    note(out, out_x - 0.4, out_y + 0.25, "center")
    note(f"U1{section}", x + 1.9, y + 0.25)
    return (minus_x, minus_y), (out_x, out_y)


def sensor_input() -> None:
    note("Contact sensor", -2, 8.5)
    elm.Crystal().endpoints((-2, 7), (-2, 4.5))
    note(f"X1\n{CONTACT['X1']},\nbrass to ground", -1.5, 5.75)
    ground(-2, 4.5)
    wire((-2, 7), (7.5, 7))
    down(elm.Resistor(), "R1", 2, 7, grounded=True)
    down(elm.Switch(), "JP1", 5, 7)
    wire((5, 4.5), (5.8, 4.5))
    across(elm.Capacitor(), "C1", 5.8, 4.5)
    ground(8.3, 4.5)
    dots((2, 7), (5, 7))
    port("SENSOR", 7.5, 7, "right")

    note("Air sensor, in place of the contact sensor", 12, 8.5)
    rail("3V3", 12, 7)
    across(elm.Resistor(), "R15", 12, 7)
    down(elm.Capacitor(polar=True), "C15", 14.5, 7, grounded=True)
    across(elm.Resistor(), "R16", 14.5, 7, 4)
    elm.Source().endpoints((18.5, 7), (18.5, 4.5))
    note(f"X1\n{AIR['X1']},\ncase to ground", 19.2, 5.75)
    ground(18.5, 4.5)
    wire((18.5, 7), (20, 7))
    dots((14.5, 7), (18.5, 7))
    port("SENSOR", 20, 7, "right")

    across(elm.Resistor(), "R2", 0, -1)
    port("SENSOR", 0, -1, "left")
    across(elm.Capacitor(), "C2", 2.5, -1)
    wire((5, -1), (12.5, -1))
    down(elm.Resistor(), "R3", 5.5, -1)
    down(elm.Capacitor(), "C3", 7.7, -1, grounded=True)
    down(elm.Schottky().reverse(), "D1", 11, 1.5)
    rail("3V3", 11, 1.5)
    down(elm.Schottky().reverse(), "D2", 11, -1, grounded=True)
    across(elm.Resistor(), "R4", 12.5, -1)
    dots((5.5, -1), (7.7, -1), (11, -1))

    rail("3V3", 0, -5)
    across(elm.Resistor(), "R6", 0, -5, 3)
    wire((3, -5), (5.5, -5), (5.5, -3.5))
    down(elm.Resistor(), "R7", 3, -5, grounded=True)
    down(elm.Capacitor(polar=True), "C5", 5.5, -5, grounded=True)
    dots((3, -5), (5.5, -5))

    minus, out = opamp("A", 15, -1)
    wire(minus, (15, -5))
    across(elm.ResistorVar(), "RV1", 15, -5, out[0] - 15)
    wire((out[0], -5), out, (20, out[1]))
    wire((15, -5), (14.5, -5))
    across(elm.Resistor(), "R5", 12, -5)
    down(elm.Capacitor(), "C4", 12, -5, grounded=True)
    dots((15, -5), out)
    port("BUFFERED", 20, out[1], "right")


def _stage(section: str, refs: str, x: float, y: float) -> Point:
    first, second, feedback, shunt = refs.split()
    across(elm.Resistor(), first, x, y)
    across(elm.Resistor(), second, x + 2.5, y)
    down(elm.Capacitor(), shunt, x + 5, y, grounded=True)
    wire((x + 5, y), (x + 7, y))
    minus, out = opamp(section, x + 7, y)
    wire(minus, (minus[0], y - 2.5), (out[0], y - 2.5), (out[0], y + 2))
    wire((x + 2.5, y), (x + 2.5, y + 2))
    across(elm.Capacitor(), feedback, x + 2.5, y + 2, out[0] - x - 2.5)
    dots((x + 2.5, y), (x + 5, y), out)
    return out


def anti_alias() -> None:
    x, y = _stage("C", "R10 R11 C8 C9", *_stage("B", "R8 R9 C6 C7", 0, 0))
    port("BUFFERED", 0, 0, "left")
    wire((x, y), (x + 0.7, y))
    port("FILTERED", x + 0.7, y, "right")

    x, y = _stage("D", "R12 R13 C10 C11", 0, -7.5)
    port("FILTERED", 0, -7.5, "left")
    across(elm.Resistor(), "R14", x, y)
    down(elm.Capacitor(), "C12", x + 2.5, y, grounded=True)
    wire((x + 2.5, y), (x + 3.5, y))
    dots((x + 2.5, y))
    port(_gpio(PINS["piezo"]), x + 3.5, y, "right")

    rail("3V3", 18.5, -7.5)
    wire((18.5, -7.5), (22.5, -7.5))
    wire((18.5, -10), (22.5, -10))
    down(elm.Capacitor(polar=True), "C14", 18.5, -7.5, grounded=True)
    down(elm.Capacitor(), "C13", 20.7, -7.5)
    dots((18.5, -7.5), (18.5, -10), (20.7, -7.5), (20.7, -10))
    port("U1 pin 4", 22.5, -7.5, "right")
    port("U1 pin 11", 22.5, -10, "right")
    note(f"U1 is an {CONTACT['U1']}. 3V3 is the Pico's pin 36. These grounds go to AGND, pin 33.", 0, -12)


def power_and_coil() -> None:
    down(elm.BatteryCell(), "BT1", 0, 0, grounded=True)
    note("+", -0.5, -0.7)
    across(elm.Fuse(), "F1", 0, 0, 3)
    across(elm.Switch(), "SW1", 3, 0)
    wire((5.5, 0), (6.5, 0), (6.5, 2.5))
    across(elm.Schottky(), "D3", 6.5, 2.5, 3)
    port("VSYS, pin 39", 9.5, 2.5, "right")
    down(elm.Resistor(), "R17", 6.5, 0)
    wire((6.5, -2.5), (6.5, -4))
    down(elm.Resistor(), "R18", 6.5, -4, grounded=True)
    down(elm.Capacitor(), "C16", 4, -4, grounded=True)
    wire((6.5, -4), (3, -4))
    port(_gpio(BATTERY_GPIO), 3, -4, "left")
    wire((6.5, 0), (11.5, 0))
    down(elm.Capacitor(polar=True), "C17", 9, 0, grounded=True)

    wire((11.5, 0.7), (14.5, 0.7), (14.5, -1.3), (11.5, -1.3), (11.5, 0.7))
    note(_name("U2"), 13, 1.3, "center")
    note("VIN", 11.65, 0)
    note("VOUT", 14.35, 0, "right")
    note("GND", 13, -1, "center")
    ground(13, -1.3)
    across(elm.Resistor(), "R19", 14.5, 0, 3)
    down(elm.Capacitor(polar=True), "C18", 17.5, 0, grounded=True)
    wire((17.5, 0), (23.5, 0))
    down(elm.Schottky().reverse(), "D4", 20.5, 0)
    down(elm.Inductor2(), "L1", 23.5, 0)
    wire((20.5, -2.5), (23.5, -2.5), (23.5, -4.5))
    fet = elm.NMos().right().anchor("drain").at((23.5, -4.5))
    note(_name("Q1"), 24, -5.3)
    ground(*fet.source)
    y = fet.gate[1]
    wire(fet.gate, (19.5, y))
    down(elm.Resistor(), "R21", 19.5, y, grounded=True)
    across(elm.Resistor(), "R20", 16, y, 3.5)
    port(_gpio(PINS["coil"]), 16, y, "left")
    dots((6.5, 0), (6.5, -4), (4, -4), (9, 0), (17.5, 0), (20.5, 0), (23.5, -2.5), (19.5, y))
    note("These grounds meet at the cell. One wire goes from there to the Pico's pin 38.", 0, -8.3)


def panel() -> None:
    for row, name in enumerate(("sound", "defect", "unsure")):
        y = -2.5 * row
        across(elm.Resistor(), f"R{22 + row}", 0, y)
        elm.LED().endpoints((2.5, y), (5, y))
        note(_name(f"D{5 + row}"), 4.4, y + 0.5)
        ground(5, y)
        port(f"{name}\n{_gpio(PINS[f'led_{name}'])}", 0, y, "left")
    for row, ref in enumerate(("SW2", "SW3", "SW4")):
        y = -2.5 * row
        across(elm.Button(), ref, 9.5, y)
        ground(12, y)
        port(_gpio(PINS[f"button_{CONTACT[ref]}"]), 9.5, y, "left")
    across(elm.Resistor(), "R25", 16.5, 0)
    down(elm.Crystal(), "BZ1", 19, 0, grounded=True)
    port(_gpio(PINS["buzzer"]), 16.5, 0, "left")


SHEETS = {"input": sensor_input, "filter": anti_alias, "power": power_and_coil, "panel": panel}


def svg(sheet: Callable[[], None]) -> bytes:
    with schemdraw.Drawing(canvas="svg", show=False) as drawing:
        drawing.config(fontsize=12, lw=1.5, bgcolor="white", margin=0.5)
        sheet()
    return drawing.get_imagedata("svg")


if __name__ == "__main__":
    for name, sheet in SHEETS.items():
        (FOLDER / f"{name}.svg").write_bytes(svg(sheet))
