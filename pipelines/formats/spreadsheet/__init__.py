"""What changing a cell takes in any kind of workbook: typed values, formulas and their dependants."""
