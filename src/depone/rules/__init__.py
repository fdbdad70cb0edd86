"""Pure judgement: a snapshot, a policy and a time go in; evidence and findings come out."""
