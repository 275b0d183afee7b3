from scripts.write_commands_page import PAGE, page


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python scripts/write_commands_page.py"
