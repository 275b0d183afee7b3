"""One sink for each kind of output file."""
