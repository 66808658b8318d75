"""The one photo decoder, the one table reader, and safe writing. No Django."""
