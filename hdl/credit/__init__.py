"""The credit-assignment engine."""
