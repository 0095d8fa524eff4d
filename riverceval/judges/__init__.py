"""A judge says which findings are the same thing as which known defects, and why. The matcher then pairs them."""
