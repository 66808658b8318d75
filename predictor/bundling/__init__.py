"""Making the model that ships in the package, from photos with scores and boxes."""
