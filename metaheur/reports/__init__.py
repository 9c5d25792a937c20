"""Pages, tables and plots in which a user's words stay words."""
