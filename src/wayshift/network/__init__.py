"""What is known: nodes, edges, legal turns, and announced changes to them."""
