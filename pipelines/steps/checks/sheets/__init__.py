"""Checks of spreadsheets, for any format whose cells have values and formulas."""
