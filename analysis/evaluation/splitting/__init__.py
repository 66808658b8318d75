"""`howhard split`: levels of difficulty, and a data set for each."""
