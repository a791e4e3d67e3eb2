"""From result rows to grades, and from grades to estimates."""
