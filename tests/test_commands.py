"""The command line, as scripts rely on it."""

import csv
import io
import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from tapper import firmware
from tapper.bundling import bundled
from tapper.cli import app
from tapper.manifest import read_manifest


def run(*arguments, typed=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_train_evaluate_predict_flash_replay_and_pull(slab_data, tmp_path):
    model = tmp_path / "model.tapper"
    assert "synthetic" in run("train", slab_data, "-o", model)
    evaluation = json.loads(run("evaluate", slab_data, "--json"))
    assert (evaluation["split"], set(evaluation["recall"])) == ("group", {"sound", "defect"})
    assert min(evaluation["accuracy"], evaluation["balanced_accuracy"]) > 0.9
    rows = list(csv.reader(io.StringIO(run("predict", model, slab_data, "--csv"))))
    assert (rows[0], len(rows)) == (["file", "tap", "time_s", "label", "confidence", "status"], 145)
    run("flash", model, "--device", "sim")
    replay = json.loads(run("replay", slab_data, "--device", "sim", "--teach", "--limit", 10, "--json"))
    assert (replay["taps"], replay["agreement"]) == (10, 1)
    assert replay["mistake_rate"] <= 1 - replay["balanced_accuracy"] + 0.1
    assert replay["latency_us"] > 0
    assert "learned from 10 labels" in run("pull", "-o", tmp_path / "survey", "--device", "sim")
    assert "learned from 0 labels" in run("teach", "restore", "--device", "sim")


def test_record_asks_for_labels_and_adds_to_what_is_there(tmp_path):
    run("record", tmp_path, "--device", "sim", "--count", 2, typed="Sound\npier 1\ndefect\n\n\n")
    run("record", tmp_path, "--device", "sim", "--count", 1, "--label", "sound", "--group", "pier 1")
    entries = read_manifest(tmp_path)
    assert [entry.label for entry in entries] == ["sound", "sound", "defect", "defect", "sound"]
    assert {(entry.group, entry.synthetic) for entry in entries} == {("pier 1", True)}
    assert len({entry.path.read_bytes() for entry in entries}) == 5


def test_settings_outlast_the_power_but_a_pulse_stays_with_its_coil():
    run("flash", "--device", "sim", "--striker", "ball")
    run("settings", "pulse_ms=15", "buzzer=True", "--device", "sim")
    assert json.loads(run("settings", "--device", "sim", "--json"))["pulse_ms"] == 15
    run("flash", "--device", "sim", "--striker", "solenoid")
    settings = json.loads(run("settings", "--device", "sim", "--json"))
    assert (settings["pulse_ms"], settings["buzzer"]) == (6, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "nowhere", "-o", "model"], "nowhere: no such file or folder"),
        (["predict", "nothing.tapper", "."], "no such model file"),
        (["replay", ".", "--device", "sim"], "holds no recordings"),
        (["pull", "--device", "sim"], "run `tapper flash`"),
        (["flash", "--device", "./no-port"], "cannot open ./no-port"),
    ],
)
def test_a_mistake_gets_one_line_that_names_its_cause(tmp_path, arguments, cause):
    command = [sys.executable, "-m", "tapper", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, tapper.cli; print({'numpy', 'scipy', 'sklearn', 'serial'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_two_firmware_modules_cannot_share_a_name():
    sources = dict(firmware.sources())
    sources["tapper_firmware/striker.py"] += "\nLEAD = 1\n"
    with pytest.raises(ValueError, match="LEAD is defined by both"):
        bundled(sources, "app")
