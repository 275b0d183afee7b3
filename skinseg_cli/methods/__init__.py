"""The methods: a picture in, a mask out. Nothing here knows of files."""
