"""The API that the page for annotators talks to."""
