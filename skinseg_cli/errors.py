"""The errors that users can mend. Each message names the file or key at fault."""


class SkinsegError(Exception):
    """An input could not be processed, or an output could not be written."""


class UsageError(SkinsegError):
    """The settings or arguments are wrong."""
