"""The trial folder, and other people's logs."""
