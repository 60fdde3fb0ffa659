"""What the combined detector knows about words and texts before it spends a query on a variant."""
