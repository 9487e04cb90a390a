"""Reading what users write: spec files, transition tables and Gymnasium ids."""
