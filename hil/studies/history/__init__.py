"""List stored trials, and follow a measure over them."""
