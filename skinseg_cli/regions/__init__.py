"""Splitting the mask into faces, hands and bodies, and following each of them."""
