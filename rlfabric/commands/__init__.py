"""The commands as Python calls. Each returns the object that `--json` prints."""
