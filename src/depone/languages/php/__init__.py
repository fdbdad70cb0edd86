"""PHP, with PHPUnit."""
