"""The credit-assignment engine: x = b + a * x', and the estimators that take that form."""
