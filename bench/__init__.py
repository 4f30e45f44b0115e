"""The Anki benchmark. Run `python -m bench --help` from the project's root."""
