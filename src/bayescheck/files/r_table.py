"""Recognise the output of R's write.table, whose header has no field for the row names."""

import re

_STRING = r'"(?:\\"|""|[^"])*+"'
_SAMPLE_ROWS = 20


def is_r_table(sample: str, separator: str, is_truncated: bool) -> bool:
    """Return True if `sample`, the start of a file, has row names as write.table writes them.

    Only the quoting distinguishes them from a header that lacks its last name, or from unquoted
    decimal commas: R quotes the header and the unique row names, but no number.
    """
    delimiter = re.escape(separator)
    if not (header := re.match(rf"\s*({_STRING}(?:{delimiter}{_STRING})*)[\r\n]+", sample)):
        return False
    column_count = len(re.findall(_STRING, header[1]))
    field = rf'{delimiter}({_STRING}|[^"\r\n{delimiter}]*)'
    row_pattern = re.compile(rf"({_STRING})(?:{field}){{{column_count}}}(?:[\r\n]+|\Z)")
    rows: list[re.Match[str]] = []
    position = header.end()
    while len(rows) < _SAMPLE_ROWS and (row := row_pattern.match(sample, position)):
        rows.append(row)
        position = row.end()
    if len(rows) < _SAMPLE_ROWS and position < len(sample) and not is_truncated:
        return False
    # An empty last field in every row is a trailing separator.
    if not any(row[2] for row in rows) or len({row[1] for row in rows}) < len(rows):
        return False
    has_unquoted_value = re.search(r"\w", re.sub(_STRING, "", sample[header.end() : position]))
    # A table of categories alone has nothing unquoted, but its rows are numbered.
    return bool(has_unquoted_value or re.fullmatch(r'"1"\D*', rows[0][0]))
