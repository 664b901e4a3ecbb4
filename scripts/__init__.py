"""Tools for developing the project. Not part of the package."""
