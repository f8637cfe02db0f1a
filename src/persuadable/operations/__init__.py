"""Everything with side effects: loading, erasure, retraction and publishing."""
