"""What the hardware must compute: configs, number formats and bit-exact models."""
