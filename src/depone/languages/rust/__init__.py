"""Rust and `cargo test`."""
