"""How well copies of a photo are told from other photos, and what they do to a test tau."""
