"""Any other runner, through a shell command and its JUnit report."""
