"""Is the ranking any good? It learns from a query's earlier clicks, and is tested on the later ones."""
