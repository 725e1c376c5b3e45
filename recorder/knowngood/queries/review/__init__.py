"""What is still open for review, in groups, and the state that the accepted changes make."""
