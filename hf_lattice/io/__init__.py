"""The only code that opens a user's file: text, tables, the roles of columns, and atomic writes."""
