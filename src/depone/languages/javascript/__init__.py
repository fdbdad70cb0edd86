"""JavaScript, TypeScript and their test runners."""
