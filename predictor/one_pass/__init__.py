"""The default recipe: one pass through a frozen backbone, and ridge regression on its pooled layers."""
