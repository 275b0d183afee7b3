"""What is measured on each frame and each shot."""
