"""Writers of tagged texts: one module for each format, listed in `formats`."""
