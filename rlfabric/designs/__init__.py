"""The designs that specs can name. Each joins a config, a model, gateware and a report."""
