"""The processes behind `howhard serve`."""
