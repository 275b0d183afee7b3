"""Reading the small YAML files that people type: configs and calibrations."""

from pathlib import Path
from typing import Any

import yaml

from skinseg_cli.errors import UsageError

MAX_YAML_BYTES = 64 * 1024


_HINTS = {  # for PyYAML's words on the commonest slips
    "mapping values are not allowed": "check the indentation, and that each 'key: value' has a line of its own",
    "could not find expected ':'": "write 'key: value', with a space after the colon",
    "escape": "put a Windows path in single quotes, or in none",
}


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, where PyYAML would keep the last, and aliases, which can expand without limit."""

    def peek(self, index: int = 0) -> str:
        """PyYAML refuses the tabs that YAML allows between words, and text from a web page has no-break spaces."""
        character = super().peek(index)
        return " " if character in "\t\xa0" else character

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (AttributeError, LookupError, TypeError, ValueError) as error:  # from text that does not fit its tag
            problem = f"'{node.value!s:.40}' is not a valid {node.tag.rpartition(':')[2]}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from error

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not supported", problem_mark=self.get_mark())
        return super().compose_node(parent, index)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node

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
        raise UsageError(f"{path}: {_explain(error)}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not UTF-8 text, or it holds a control character") from error
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{path}: not valid YAML ({error})") from error
    if not isinstance(document, dict | None):
        raise UsageError(f"{path}: expected lines of the form 'key: value', with a space after the colon")
    return document or {}


def _explain(error: yaml.MarkedYAMLError) -> str:
    """Where a key or a quotation was left unfinished, the line on which it began is the one to mend."""
    reason = ", ".join(filter(None, [error.context, error.problem]))
    mark = error.context_mark if "while scanning" in reason and error.context_mark else error.problem_mark
    hints = "".join(f"; {hint}" for words, hint in _HINTS.items() if words in reason)
    return f"line {mark.line + 1}: {reason}{hints}" if mark else reason
