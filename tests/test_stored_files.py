"""What users stored must open in every later release. `stored/1` is from synthetic taps; never remake it."""

import shutil
from pathlib import Path

import pytest

import tapper
from tapper.board import Board
from tapper.collection import Collection
from tapper.devices.sim import Sim

STORED = Path(__file__).parent / "stored" / "1"


def test_a_version_1_model_gives_the_verdict_that_it_gave():
    (verdict,) = tapper.predict(STORED / "model", STORED / "synthetic-defect.wav")
    assert (verdict.label, verdict.status) == ("defect", "ok")
    assert verdict.confidence == pytest.approx(0.98481, abs=1e-4)


def test_a_version_1_board_keeps_its_log_settings_and_learning_through_an_update(tmp_path):
    shutil.copytree(STORED / "tapper", tmp_path / "sim" / "tapper")
    with Sim(tmp_path) as sim:
        tapper.flash(device=sim)
        assert Board(sim).status["settings"]["pulse_ms"] == 9
        pulled = tapper.pull(tmp_path / "survey", sim)
    assert tapper.load_model(pulled.model).weights[0, :3] == pytest.approx(
        [0.148266, -1.785903, -0.196753], abs=1e-5
    )
    rows = Collection(tmp_path / "survey").rows()
    assert [(row["verdict"], row["label"]) for row in rows] == [("sound", ""), ("defect", "sound")]
    assert len(tapper.predict(STORED / "model", tmp_path / "survey")) == 2
