"""The settings: their defaults, their limits, and how flags and a YAML file combine."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
from msgspec import Meta

from skinseg_cli.errors import UsageError
from skinseg_cli.yaml_file import read_yaml

Share = Annotated[float, Meta(ge=0, le=1, description="0 to 1")]
Switch = Annotated[bool, Meta(description="true or false")]
OptionalSwitch = Annotated[bool | None, Meta(description="true or false")]
FileName = Annotated[Annotated[str, Meta(min_length=1)] | None, Meta(description="a file name")]
CloserLook = Literal["none", "small", "all"]  # which skin the guide looks at again

BUNDLED_NETWORK = Path(__file__).with_name("data") / "guide.onnx"
# Settings that name a file, and the words that they take in place of one.
_FILE_KEYS = {"init": {"guide", "prior"}, "prior": set(), "calibration": set(), "network": {"small", "large", "both"}}


class Preset(NamedTuple):
    """How finely and how often the guide looks."""

    guide_size: int
    closer_look: CloserLook
    key_interval: int
    key_change: float
    key_share: float
    refine_edge: bool = False


PRESETS = {
    "fast": Preset(256, "none", 24, 35.0, 0.07),
    "balanced": Preset(320, "small", 16, 18.0, 0.12),
    "best": Preset(384, "all", 3, 0.0, 1.0, refine_edge=True),
}

# The keys that only some methods read, which a batch's fingerprints leave out under the others.
_TRACKER_KEYS = {"init", "a_fg", "a_bg", "n", "rotation", "locus", "ellipse"}
_NETWORK_KEYS = {"network", "guide_size"}
_METHOD_KEYS = {
    "guided": {*_TRACKER_KEYS, *Preset._fields, "network", "motion", "colour_weight"},
    "paper": {*_TRACKER_KEYS, *_NETWORK_KEYS, "prediction", "safeguards"},
    "static": set(),
}


class Config(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that decides the masks and metrics. `configs/default.yaml` explains each key."""

    method: Annotated[Literal["guided", "paper", "static"], Meta(description="guided, paper or static")] = "guided"
    K: Annotated[Annotated[float, Meta(gt=0, le=1e6)] | None, Meta(description="above 0, up to 1000000")] = None
    a_fg: Share = 0.8
    a_bg: Share = 0.6
    n: Annotated[int, Meta(ge=4, le=1000, description="a whole number from 4 to 1000")] = 20
    init: Annotated[str, Meta(min_length=1, description="guide, prior or a mask's file name")] = "guide"
    prior: FileName = None
    calibration: FileName = None
    min_region: Share = 0.0002
    max_hole: Share = 0.0002
    prediction: Switch = True
    rotation: Switch = True
    safeguards: Switch = True
    locus: OptionalSwitch = None
    ellipse: OptionalSwitch = None
    quality: Annotated[Literal["fast", "balanced", "best"], Meta(description="fast, balanced or best")] = "balanced"
    network: FileName = None
    guide_size: Annotated[Annotated[int, Meta(ge=64, le=1536)] | None, Meta(description="64 to 1536")] = None
    closer_look: Annotated[CloserLook | None, Meta(description="none, small or all")] = None
    key_interval: Annotated[Annotated[int, Meta(ge=1, le=1000)] | None, Meta(description="1 to 1000")] = None
    key_change: Annotated[Annotated[float, Meta(ge=0, le=1000)] | None, Meta(description="0 to 1000")] = None
    key_share: Annotated[Annotated[float, Meta(ge=0, le=1)] | None, Meta(description="0 to 1")] = None
    refine_edge: OptionalSwitch = None
    lookahead: Annotated[int, Meta(ge=0, le=120, description="a whole number from 0 to 120")] = 24
    motion: Switch = True
    colour_weight: Annotated[float, Meta(ge=0, le=4, description="0 to 4")] = 0.7

    @property
    def init_mask(self) -> Path | None:
        return self.named_files().get("init")

    @property
    def network_file(self) -> Path:
        return self.named_files().get("network", BUNDLED_NETWORK)

    def named_files(self) -> dict[str, Path]:
        """The settings that name a file of the user's."""
        names = {key: getattr(self, key) for key in _FILE_KEYS}
        return {key: Path(name) for key, name in names.items() if name and name not in _FILE_KEYS[key]}

    @property
    def uses_locus(self) -> bool:
        """By default only where it helps: the guide already keeps the background out of the skin histogram."""
        return self.method == "paper" and self.safeguards if self.locus is None else self.locus

    @property
    def uses_ellipse(self) -> bool:
        """By default only from the guide, as it needs a first mask of pure skin, and only where `locus` is not set."""
        by_default = self.locus is None and self.uses_locus and self.init == "guide"
        return by_default if self.ellipse is None else self.ellipse

    @property
    def preset(self) -> Preset:
        """The quality's preset, under whichever of its settings were given."""
        given = {key: getattr(self, key) for key in Preset._fields if getattr(self, key) is not None}
        return PRESETS[self.quality]._replace(**given)

    def used_settings(self) -> dict[str, Any]:
        """The settings that the method reads, with the presets filled in."""
        unused = set().union(*_METHOD_KEYS.values()) - _METHOD_KEYS[self.method] | {"quality"}
        if self.method == "paper" and self.init != "guide":
            unused |= _NETWORK_KEYS
        if self.method == "guided" and not self.init_mask:
            unused.add("init")
        resolved = self.preset._asdict() | {"locus": self.uses_locus, "ellipse": self.uses_ellipse}
        settings = msgspec.structs.asdict(self) | resolved
        return {key: value for key, value in settings.items() if key not in unused}


def load_config(path: Path | None = None, **flags: Any) -> Config:
    """Flags beat the file, which beats the defaults. A flag of None is not set."""
    settings = {}
    if path is not None:
        settings = _checked(read_yaml(path), f"{path}: ")
        for key, words in _FILE_KEYS.items():  # a file names other files from its own folder
            if settings.get(key) and settings[key] not in words:
                settings[key] = str(path.parent / os.path.expanduser(settings[key]))  # noqa: PTH111 (that raises)
    given = {key: str(value) if isinstance(value, Path) else value for key, value in flags.items() if value is not None}
    return Config(**settings | _checked(given, ""))


def _checked(settings: Mapping[Any, Any], origin: str) -> dict[str, Any]:
    """Convert each setting to its type, and report all the mistakes together."""
    types = {field.name: field.type for field in msgspec.structs.fields(Config)}
    checked, mistakes = {}, []
    for key, given in settings.items():
        value = given.item() if getattr(given, "shape", None) == () else given  # NumPy's scalars
        if key not in types:
            spellings = {name.lower(): name for name in types}
            close = difflib.get_close_matches(str(key).lower(), spellings, n=1)
            mistakes.append(f"unknown key {key}" + (f"; did you mean {spellings[close[0]]}?" if close else ""))
            continue
        try:
            checked[key] = msgspec.convert(value, types[key], strict=False)  # YAML reads 1e-3 as text
        except msgspec.ValidationError:
            shown = "empty" if value in (None, "") else "a list" if isinstance(value, list | dict) else value
            mistakes.append(f"{key} is {shown}; expected {get_args(types[key])[-1].description}")
    if mistakes:
        raise UsageError("\n".join(origin + mistake for mistake in mistakes))
    return checked
