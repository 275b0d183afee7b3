"""Reading and writing pictures. Nothing here knows of skin."""
