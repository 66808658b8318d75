"""Learning to predict difficulty from pixels. Takes arrays and files; imports no Django."""
