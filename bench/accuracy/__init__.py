"""Every accuracy figure of the docs."""
