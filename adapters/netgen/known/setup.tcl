# The cells are black boxes, so there is nothing to set.
