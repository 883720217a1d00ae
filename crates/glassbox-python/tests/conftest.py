import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def data():
    """Reads a committed table."""
    return lambda name: pd.read_csv(ROOT / "data" / name)


@pytest.fixture
def penguins(data):
    return data("bn/penguins.csv")


@pytest.fixture
def command(tmp_path):
    """Runs the `glassbox` command in the test's folder, and gives its output."""
    program = os.environ.get("GLASSBOX", ROOT / "target" / "debug" / "glassbox")

    def run(*arguments):
        done = subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


@pytest.fixture
def visits():
    """With a key, a group, dates, gaps, flags and text. Only the patient tells `relapse`."""
    random, patients = np.random.default_rng(0), np.repeat(np.arange(80), 5)
    rows = len(patients)
    dose = random.uniform(1, 9, rows).round(2)
    return pd.DataFrame(
        {
            "visit_id": [f"V{row:04}" for row in range(rows)],
            "patient_id": patients + 100,
            "seen": pd.date_range("2023-01-01", periods=rows),
            "height": random.normal(170, 10, 80).round(2)[patients],
            "weight": random.normal(70, 10, 80).round(2)[patients],
            "dose": np.where(random.random(rows) < 0.1, np.nan, dose),
            "smokes": random.random(rows) < 0.3,
            "ward": random.choice(["north", "south", "east", None], rows),
            "level": (3 * dose + random.normal(0, 2, rows)).round(2),
            "relapse": random.choice(["yes", "no"], 80)[patients],
        }
    )


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    """Runs a page's Python blocks, in order, in a folder that has the committed tables."""

    def run(page):
        (tmp_path / "data").symlink_to(ROOT / "data")
        monkeypatch.chdir(tmp_path)
        blocks, names = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL), {}
        assert blocks
        for block in blocks:
            exec(compile(block, page.name, "exec"), names)

    return run
