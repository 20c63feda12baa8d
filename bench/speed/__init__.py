"""Every speed and memory figure of the docs."""
