"""The page from which a person watches and steers a running trial."""
