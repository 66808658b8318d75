"""Bringing a data set into a study, and making its questions."""
