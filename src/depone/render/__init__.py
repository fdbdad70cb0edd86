"""Pure views of a result. They decide nothing, so they cannot disagree."""
