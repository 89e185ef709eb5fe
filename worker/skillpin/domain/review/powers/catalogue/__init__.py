"""What each library call, command, path, setting and phrase means: tables with one row for each."""
