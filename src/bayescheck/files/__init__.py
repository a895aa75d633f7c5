"""Reading users' tables and writing their results."""
