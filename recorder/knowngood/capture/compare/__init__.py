"""What differs between two states, as changes and receipts."""
