"""The check of arithmetic in tables, and in lines that are set out like one."""
