"""Rows from files, as people and spreadsheets write them."""
