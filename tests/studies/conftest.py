"""A fixture that runs `forecast study` in a temporary directory."""

import pytest

from forecast import cli


@pytest.fixture
def run_study(tmp_path, monkeypatch, capsys):
    """Return a function that runs the command, asserts its exit status, and returns its output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            cli.main(["study", *map(str, arguments)])
        output = capsys.readouterr()
        assert exit_info.value.code == status, output.err
        return output

    return run_command
