"""The network that finds skin on key frames, and the motion that carries its answer between them."""
