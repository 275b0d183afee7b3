import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.errors import UsageError
from skinseg_cli.yaml_file import read_yaml

TAGS = ["bool", "int", "float", "timestamp", "binary", "set", "omap", "pairs", "map", "seq", "str", "null", "other"]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
        return read_yaml(tmp_path / "a.yaml")

    return read


@pytest.mark.parametrize(
    "text", ["a: 0.5\t\nb: x\t", "a:\t0.5\t# half\n\t\nb: x", "\ta: 0.5\n\tb: x", "a:\xa00.5\xa0\nb:\xa0x"]
)
def test_tabs_and_no_break_spaces_are_spaces(read, text):
    assert read(text) == {"a": 0.5, "b": "x"}


def test_they_stay_as_they_are_inside_a_name(read):
    assert read("a: one\xa0two\nb: 'one\ttwo'") == {"a": "one\xa0two", "b": "one\ttwo"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b: !!bool x", "'x' is not a valid bool"),
        ("b: !!timestamp x", "'x' is not a valid timestamp"),
        ("b: 2026-13-45", "'2026-13-45' is not a valid timestamp"),
        ("\tb: 2", "check the indentation"),
        ("b:2", "space after the colon"),
        ("b = 2", "write 'key: value'"),
        ('b: "C:\\Users\\me"', "single quotes"),
        ("b: 'open", "quoted scalar"),
    ],
)
def test_a_slip_is_named_with_its_line(read, line, message):
    with pytest.raises(UsageError, match=rf"a\.yaml: line 2: .*{message}"):
        read(f"a: 1\n{line}\nc: 3\n")


@pytest.mark.parametrize("tag", TAGS)
@given(value=st.sampled_from(["", "x", "-", "1", "+-1", "[1]", "[[1]]", "{a: 1}", "{[1]: 2}", "{<<: 1}"]))
def test_no_tag_gives_a_traceback(read, tag, value):
    try:
        outcome = list(read(f"a: !!{tag} {value}"))
    except UsageError as error:
        outcome = str(error)
    assert outcome == ["a"] or "line 1" in outcome
