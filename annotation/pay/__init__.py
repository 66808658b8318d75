"""What people have earned, and the lists that pay them."""
