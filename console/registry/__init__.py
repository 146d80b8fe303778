"""What each app adds to the others. There are two lists, so that commands need not load pages."""
