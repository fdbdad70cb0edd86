schemaVersion: 1
protectedPaths: [LICENSE]
