"""Reading the small YAML files that people type: configs and calibrations."""

from pathlib import Path
from typing import Any

import yaml

from skinseg_cli.errors import UsageError

MAX_YAML_BYTES = 64 * 1024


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
