"""The command line in the test's own process."""

import sys
from types import SimpleNamespace

import pytest

from seedgate import cli


@pytest.fixture
def seedgate(monkeypatch, capsys):
    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["seedgate", *arguments])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    monkeypatch.setattr(cli, "start_logging", lambda: None)
    return invoke
