"""Java and Kotlin, with Maven and Gradle."""
