"""What the pages, the APIs and the admin site share."""
