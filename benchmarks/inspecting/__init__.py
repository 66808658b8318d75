"""`inspect` and `split` on the public photos."""
