"""The settings: their defaults, their limits, and how flags and a YAML file combine."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
import yaml
from msgspec import Meta

from skinseg_cli.errors import UsageError

MAX_YAML_BYTES = 64 * 1024

Share = Annotated[float, Meta(ge=0, le=1, description="0 to 1")]
Switch = Annotated[bool, Meta(description="true or false")]
FileName = Annotated[Annotated[str, Meta(min_length=1)] | None, Meta(description="a file name")]


class Pace(NamedTuple):
    """How finely and how often the guide looks."""

    network: str
    guide_size: int
    key_interval: int
    key_change: float
    key_share: float


PACES = {
    "fast": Pace("small", 288, 24, 10.0, 0.1),
    "balanced": Pace("small", 352, 12, 9.0, 0.18),
    "best": Pace("both", 432, 1, 0.0, 1.0),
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
    locus: Annotated[bool | None, Meta(description="true or false")] = None
    quality: Annotated[Literal["fast", "balanced", "best"], Meta(description="fast, balanced or best")] = "balanced"
    network: Annotated[Literal["small", "large", "both"] | None, Meta(description="small, large or both")] = None
    guide_size: Annotated[Annotated[int, Meta(ge=64, le=1536)] | None, Meta(description="64 to 1536")] = None
    key_interval: Annotated[Annotated[int, Meta(ge=1, le=1000)] | None, Meta(description="1 to 1000")] = None
    key_change: Annotated[Annotated[float, Meta(ge=0, le=1000)] | None, Meta(description="0 to 1000")] = None
    key_share: Annotated[Annotated[float, Meta(ge=0, le=1)] | None, Meta(description="0 to 1")] = None
    motion: Switch = True
    colour_weight: Annotated[float, Meta(ge=0, le=4, description="0 to 4")] = 0.7

    @property
    def init_mask(self) -> Path | None:
        return None if self.init in {"guide", "prior"} else Path(self.init)

    @property
    def uses_locus(self) -> bool:
        """By default only where it helps: the guide already keeps the background out of the skin histogram."""
        return self.method == "paper" if self.locus is None else self.locus

    @property
    def pace(self) -> Pace:
        """The quality's preset, under whichever of its settings were given."""
        given = {key: getattr(self, key) for key in Pace._fields if getattr(self, key) is not None}
        return PACES[self.quality]._replace(**given)


def load_config(path: Path | None = None, **flags: Any) -> Config:
    """Flags beat the file, which beats the defaults. A flag of None is not set."""
    settings = {}
    if path is not None:
        settings = _checked(read_yaml(path), f"{path}: ")
        for key in ("init", "prior", "calibration"):  # a file names other files from its own folder
            if settings.get(key) and not (key == "init" and settings[key] in {"guide", "prior"}):
                settings[key] = str(path.parent / os.path.expanduser(settings[key]))  # noqa: PTH111 (that raises)
    given = {key: str(value) if isinstance(value, Path) else value for key, value in flags.items() if value is not None}
    return Config(**settings | _checked(given, ""))


def _checked(settings: Mapping[Any, Any], origin: str) -> dict[str, Any]:
    """Convert each setting to its type, and report all the mistakes together."""
    types = {field.name: field.type for field in msgspec.structs.fields(Config)}
    checked, mistakes = {}, []
    for key, value in settings.items():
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


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, where PyYAML would keep the last, and aliases, which can expand without limit."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not supported", problem_mark=self.get_mark())
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 would read 020 as 16, and 1:30 as 90."""
        return int(node.value) if node.value.lstrip("+-").isdecimal() else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)


def read_yaml(path: Path) -> dict[Any, Any]:
    """Read a small file of `key: value` lines."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_YAML_BYTES + 1)
        if len(content) > MAX_YAML_BYTES:
            raise UsageError(f"{path}: larger than the limit of {MAX_YAML_BYTES // 1024} KB")
        document = yaml.load(content, _Loader)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UsageError(f"{path}: {line}{', '.join(filter(None, [error.context, error.problem]))}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not UTF-8 text") from error
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{path}: not valid YAML ({error})") from error
    if not isinstance(document, dict | None):
        raise UsageError(f"{path}: expected lines of the form 'key: value', with a space after the colon")
    return document or {}
