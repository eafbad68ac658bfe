"""A folder for each feature, with its maths, result, stored files, page and command."""
