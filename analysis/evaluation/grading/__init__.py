"""`howhard evaluate`: how a detector or a classifier does on images that are easy and hard for people."""
