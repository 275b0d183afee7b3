"""One video through the stages, and their threads."""
