"""`howhard inspect`: one page on how hard a collection is, and what is odd in it."""
