"""Hold a stored trial to new criteria."""
