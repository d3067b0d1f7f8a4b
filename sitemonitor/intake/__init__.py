"""How recorder files come in: in resumable pieces, from a watched folder, or in bulk."""
