"""Proves that the record is whole, holds no secret, and has reached its mirrors."""
