"""The physics of skin colour, after Störring and Granum."""
