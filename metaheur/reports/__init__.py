"""HTML reports, tables and plots. Users' text is escaped."""
