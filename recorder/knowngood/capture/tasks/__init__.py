"""The record of one task, observed from outside the model."""
