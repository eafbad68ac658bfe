"""Not from the package's metadata, which goes stale in an editable install."""

VERSION = "0.3.0"
