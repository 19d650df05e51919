"""What programs and people write in a cell that holds nothing."""

MISSING = frozenset(
    spelling
    for word in ("", "NA", "N/A", "NaN", "null", "None", "#N/A", "#NUM!", "#DIV/0!", "#VALUE!", ".", "-", "?")
    for spelling in (word, word.lower(), word.upper())
)
"""In a matrix."""
NOTHING = MISSING | {"<NA>", "#REF!", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
"""In a table about genes, where it is neither a name nor a weight."""
