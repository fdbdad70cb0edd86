"""Go and `go test`."""
