"""Plain results in; figures, tables and the report out."""
