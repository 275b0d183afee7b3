import click
import pytest
from click.testing import CliRunner

from skinseg_cli.cli.arguments import expand_wildcards, refuse_repeats
from skinseg_cli.cli.commands import COMMANDS, skinseg
from skinseg_cli.errors import UsageError


def command(name):
    return skinseg.get_command(None, name)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_of_one_value_refuses_a_second(name):
    options = [o for o in command(name).params if isinstance(o, click.Option) and not (o.is_flag or o.multiple)]
    assert options
    for option in options:
        error = CliRunner().invoke(skinseg, [name, option.opts[0], "1", "in", f"{option.opts[-1]}=2"]).exception
        assert isinstance(error, UsageError)
        assert f"{option.opts[-1]} is given more than once" in str(error)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("segment", "a b -q -q --method static --method static"),
        ("segment", "--roi 1 -- --roi 2"),
        ("segment", "--start --roi --roi 1 --unknown --end"),
        ("evaluate", "--fail-under f1=1 --fail-under recall=1"),
    ],
)
def test_what_is_no_repeat_is_left_as_it_was_for_click(name, arguments):
    given = arguments.split()
    refuse_repeats(command(name), given)
    assert given == arguments.split()


def test_wildcards_are_expanded_but_a_sequences_is_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("plate.1.png", "plate.2.png", "ann.jpg", "b.mp4", "a.mp4", "take[1].mov", "take1.mov", "t1.25.tif"):
        (tmp_path / name).touch()
    kept = ["plate.*.png", "take[1].mov", "-o", "matte.*.png", "%04d.png", "t*.tif"]
    assert expand_wildcards([*kept, "*.mp4", "*.jpg"]) == [*kept, "a.mp4", "b.mp4", "ann.jpg"]
