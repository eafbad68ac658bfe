"""Lines of plain numbers, in a format that the config gives."""
