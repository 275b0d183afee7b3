import shutil

import pytest

from skinseg_cli.staging import staged


def test_a_signal_during_the_cleaning_leaves_no_draft(tmp_path, monkeypatch):
    def interrupted_once(*_, **__):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "rmtree", interrupted_once)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "done.txt") as draft:
        draft.write_text("whole")
    assert [path.name for path in tmp_path.iterdir()] == ["done.txt"]
