"""The presets that ship with hil-bench, as TOML files."""
