"""One video through one method into its outputs, and many videos."""
