"""Making the models that ship in the package, from photos with scores and boxes."""
