"""Every kind of source, as numbered, timed, upright frames."""
