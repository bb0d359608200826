"""`pytest examples` checks that the method sees no hidden label, and that it resumes exactly."""

from pathlib import Path

from shiftlab.testing import MethodChecks


class TestEntropy(MethodChecks):
    config_dir = Path(__file__).parent
    settings = ("method=entropy",)
