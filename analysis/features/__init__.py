"""A study's photos and their features, which model workers extract in shards and share through the bucket."""
