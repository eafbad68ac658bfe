"""Value types and small tools that every other package shares."""
