"""One sink for each output. To add an output, write its sink and give it an entry in `catalogue.py`."""
