"""What a file's own structure says and PyAV does not pass on: its length, its crop, and whether it is Dolby Vision."""
