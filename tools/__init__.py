"""Tools for developing pyops. None is installed with it."""
