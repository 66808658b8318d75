"""The Predict page: each researcher's batch of photos, its predicted scores, and what is made of them."""
