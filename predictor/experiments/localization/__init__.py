"""Finding objects from image labels alone, with the easy images first."""
