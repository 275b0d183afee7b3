from typing import get_args, get_type_hints

import click
import pytest
from conftest import ROOT
from msgspec.structs import asdict, fields

from skinseg_cli.cli.calibrate import calibrate
from skinseg_cli.cli.segment import segment
from skinseg_cli.config import PRESETS, Config, load_config
from skinseg_cli.errors import UsageError
from skinseg_cli.physics.calibration import CalibrationSettings
from skinseg_cli.yaml_file import MAX_YAML_BYTES, read_yaml


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **flags):
        path = tmp_path / "run.yaml"
        path.write_bytes(text.encode(encoding))
        return load_config(path, **flags)

    return load


def test_the_shipped_default_file_states_every_default():
    assert read_yaml(ROOT / "configs" / "default.yaml") == asdict(Config())


@pytest.mark.parametrize(
    ("command", "settings", "keys"),
    [(segment, Config, "method quality init a_fg a_bg n"), (calibrate, CalibrationSettings, "model")],
)
def test_the_help_gives_the_true_defaults_and_choices(command, settings, keys):
    options, declared = ({each.name: each for each in items} for items in (command.params, fields(settings)))
    for option, field in ((options[key], declared[key]) for key in keys.split()):
        assert option.help.endswith(f"[default: {field.default}]")
        if isinstance(option.type, click.Choice):
            assert tuple(option.type.choices) == get_args(get_type_hints(settings)[field.name])


def test_the_shipped_paper_file_has_the_papers_settings():
    config = load_config(ROOT / "configs" / "paper.yaml")
    assert config == Config(method="paper", init="prior", K=0.0673, a_fg=0.8, a_bg=0.6, n=20, safeguards=False)
    assert not config.uses_locus


def test_a_flag_beats_the_file_even_at_zero_and_an_unset_flag_does_not(load):
    config = load("a_fg: 0.3\na_bg: 0.2\n", a_fg=0.0, a_bg=None)
    assert (config.a_fg, config.a_bg, config.n) == (0.0, 0.2, 20)


def test_a_setting_beats_its_preset(load):
    assert load("quality: fast\nkey_interval: 5").preset == PRESETS["fast"]._replace(key_interval=5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["n: 20\nK: 0.001", "n: 020\r\nK: 1e-3\r\n", "---\nn: '20' # twenty\nK: .001"])
def test_files_as_people_type_them(load, text, encoding):
    assert load(text, encoding) == Config(n=20, K=0.001)


def test_an_empty_file_is_the_defaults(load):
    assert load("# nothing\n") == Config()


def test_files_are_named_from_the_configs_folder(load, tmp_path):
    config = load("prior: mine.npz\ninit: ~nobody-at-all/first.png")
    assert (config.prior, config.init_mask) == (str(tmp_path / "mine.npz"), tmp_path / "~nobody-at-all/first.png")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a_fg: 1.4\nk: 2", r"run.yaml: a_fg is 1.4; expected 0 to 1\n.*unknown key k; did you mean K\?"),
        ("a_fg: 0,8", "a_fg is 0,8"),
        ("a_fg: .nan", "a_fg is nan"),
        ("n: 1:30", "n is 1:30"),
        ("prior: ''", "prior is empty"),
        ("n: 8\nn: 9", "line 2: n is given twice"),
        ("n:8", "space after the colon"),
        ("n: 8\n---\nn: 9", "single document"),
        ("a: &a [1]\nb: *a", "aliases"),
        pytest.param("#" * (MAX_YAML_BYTES + 1), "larger than", id="oversized"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("text", "locus", "ellipse"),
    [
        ("", False, False),
        ("method: paper", True, True),
        ("method: paper\ninit: prior", True, False),
        ("method: paper\nsafeguards: false", False, False),
        ("method: paper\nlocus: true", True, False),
        ("method: paper\nlocus: false", False, False),
        ("method: paper\nellipse: false", True, False),
        ("method: paper\nlocus: false\nellipse: true", False, True),
    ],
)
def test_which_constraints_a_file_turns_on(load, text, locus, ellipse):
    assert (load(text).uses_locus, load(text).uses_ellipse) == (locus, ellipse)
