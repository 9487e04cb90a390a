"""The comparison database: records of builds, and tables made from them."""
