"""SQLite through sqlite-utils. All SQL lives here. Start at `database.Store`."""
