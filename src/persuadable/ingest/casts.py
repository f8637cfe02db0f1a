"""Builds SQL that casts a value to an id, a label, a number or a timestamp, or else to null.

`value` is a SQL expression, and `sql_type` its DuckDB type. The caller applies `build_trim` to
text first, and only once, since trimming is the most expensive step.
"""

from persuadable.sql import quote_literal

INTEGER_TYPES = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
TEXT_TYPES = ("varchar", "text", "string")
# ASCII and Unicode spaces, the zero-width space and the byte order mark.
TRIMMED_CHARACTERS = " \t\r\n\u00a0\u2002\u2003\u2007\u2009\u202f\u3000\u200b\ufeff"
NULL_MARKERS = r"('na', 'n/a', '#n/a', 'nan', 'null', 'none', '<na>', 'nat', '\n', '-')"
# "NA" and "none" can be real ids, so they are not null markers of an id.
ID_NULL_MARKERS = r"('null', 'NULL', 'nan', 'NaN', 'None', '#N/A', '\N', '(not set)', 'undefined')"
ROUNDED_ID = r"[\d.,]+[eE]\+\d+"
NUMBER_SYMBOLS = r"[\p{Sc}\p{Z}''’%)]|\b(USD|EUR|GBP|CHF|CAD|AUD|US|kr)\b"

TIME_FORMATS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
MONTH_NAME_FORMATS = [
    f"{weekday}{date} {year}"
    for weekday in ("", "%a ", "%A ")
    for date in ("%d %b", "%d %B", "%b %d", "%B %d")
    for year in ("%y", "%Y")
]
ISO_DATE = r"\d{4}-\d\d?-\d\d?"
ISO_LOCAL = ISO_DATE + r"([ T][\d:.]+)?"
ISO_UTC = ISO_DATE + r"[ T][\d:.]{8,}(Z| UTC|\+00(:00)?)"
ISO_ZONED = ISO_DATE + r"[ T][\d:.]+(?i) ?(z|utc|gmt|[+-]\d\d(:?\d\d)?|[a-z]+/[a-z_]+)"
DATE_SEPARATOR = r"(?i)(?:(\d)(?:st|nd|rd|th))?(?:[,\s-]|\bat\b)+"


def get_type_family(sql_type: str) -> str:
    """Returns "nested", "integer", "float", "zoned", "time", "boolean" or "text"."""
    if sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP", "UNION")):
        return "nested"
    if sql_type.removeprefix("U") in INTEGER_TYPES:
        return "integer"
    if sql_type.startswith(("DOUBLE", "FLOAT", "DECIMAL")):
        return "float"
    if sql_type.startswith(("TIMESTAMP", "DATE")):
        return "zoned" if "TIME ZONE" in sql_type else "time"
    return "boolean" if sql_type == "BOOLEAN" else "text"


def build_trim(value: str) -> str:
    """`trim` copies every value, so it is skipped for ASCII values with no space at either end."""
    text = f"cast({value} as varchar)"
    is_trimmed = f"strlen({text}) = length({text}) and {text} >= '!' and {text}[-1] >= '!'"
    return f"(case when {is_trimmed} then {text} else trim({text}, '{TRIMMED_CHARACTERS}') end)"


def build_json_unquote(value: str, sql_type: str) -> str:
    """A JSON field has the type JSON where some rows give a number and others a string."""
    return f"({value} ->> '$')" if sql_type == "JSON" else value


def build_is_blank(value: str, sql_type: str, kind: str) -> str:
    if get_type_family(sql_type) == "float":
        return f"({value} is null or isnan({value}))"
    if get_type_family(sql_type) != "text":
        return f"{value} is null"
    is_null_marker = (
        f"{value} in {ID_NULL_MARKERS}" if kind == "id" else f"lower({value}) in {NULL_MARKERS}"
    )
    return f"coalesce({value} = '' or {'false' if kind == 'label' else is_null_marker}, true)"


def _strip_zero_fraction(value: str, sql_type: str) -> str:
    """`17850.0` is `17850` whatever its type, while `007` stays `007`."""
    text = f"cast({value} as varchar)"
    if get_type_family(sql_type) not in ("float", "text"):
        return text
    stripped = rf"regexp_replace({text}, '^(-?\d+)\.0+$', '\1')"
    return f"case when contains({text}, '.') then {stripped} else {text} end"


def build_label_cast(value: str, sql_type: str) -> str:
    is_blank = build_is_blank(value, sql_type, "label")
    label = f"nfc_normalize({_strip_zero_fraction(value, sql_type)})"
    return f"case when not {is_blank} then {label} end"


def build_id_cast(value: str, sql_type: str) -> str:
    """Null for an id that has lost digits to a float or to a spreadsheet's `1.23E+15`."""
    is_invalid = build_is_blank(value, sql_type, "id")
    if sql_type in ("DOUBLE", "FLOAT"):
        is_invalid += f" or abs({value}) >= {2**53 if sql_type == 'DOUBLE' else 2**24}"
    elif get_type_family(sql_type) == "text":
        is_rounded = f"regexp_full_match({value}, '{ROUNDED_ID}')"
        is_invalid += f" or case when contains({value}, '+') then {is_rounded} else false end"
    return f"case when not ({is_invalid}) then {_strip_zero_fraction(value, sql_type)} end"


def build_number_cast(value: str, sql_type: str, decimal: str) -> str:
    as_double = f"try_cast({value} as double)"
    if get_type_family(sql_type) != "text":
        return f"case when isfinite({as_double}) then {as_double} end"
    separator = "," if decimal == "." else "."
    stripped = f"regexp_replace(translate({value}, '−(', '--'), '{NUMBER_SYMBOLS}', '', 'g')"
    grouped = rf"[1-9]\d{{0,2}}([{separator}]\d{{2,3}})*[{separator}]\d{{3}}"
    pattern = rf"[+-]?({grouped}|\d*)([{decimal}]\d*)?([eE][+-]?\d+)?"
    formatted = (
        f"case when regexp_full_match({stripped}, '{pattern}') "
        f"then try_cast(replace(replace({stripped}, '{separator}', ''), ',', '.') as double) "
        f"/ (case when ends_with({value}, '%') then 100 else 1 end) end"
    )
    return (
        f"case when {value} is null or {value} = '' then null "
        f"when isfinite({as_double}) and not contains({value}, '_') "
        f"and not contains({value}, '{separator}') then {as_double} "
        f"when lower({value}) in ('true', 'yes', 'y', 't') then 1 "
        f"when lower({value}) in ('false', 'no', 'n', 'f') then 0 else {formatted} end"
    )


def _build_to_utc(value: str, zone: str) -> str:
    """Converts from `zone` to naive UTC, which no session setting can shift."""
    return value if zone == "UTC" else f"timezone('UTC', timezone({quote_literal(zone)}, {value}))"


def _build_numeric_timestamp(value: str, zone: str) -> str:
    """The magnitude identifies the unit, because only timestamps from 1980 on are valid."""
    integer = f"try_cast({value} as bigint)"
    compact = f"try_strptime(cast({integer} as varchar), ['%Y%m%d', '%Y%m%d%H%M%S'])"
    serial_date = f"make_timestamp(cast(round(({value} - 25569) * 86400) as bigint) * 1000000)"
    return (
        f"case when {value} >= 1e17 then make_timestamp({integer} // 1000) "
        f"when {value} >= 1e14 then make_timestamp({integer}) "
        f"when {value} >= 1e13 or {value} between 1e7 and 1e8 "
        f"then {_build_to_utc(compact, zone)} "
        f"when {value} >= 1e11 then make_timestamp(cast({value} * 1000 as bigint)) "
        f"when {value} between 29221 and 73050 then {_build_to_utc(serial_date, zone)} "
        f"when {value} >= 0 then make_timestamp(cast({value} * 1e6 as bigint)) end"
    )


def _build_format_list(date_formats: list[str]) -> str:
    formats = (quote_literal(date + time) for date in date_formats for time in TIME_FORMATS)
    return f"[{', '.join(formats)}]"


def _build_text_timestamp(value: str, date_order: str, zone: str) -> str:
    order = "%d/%m/" if date_order == "day_first" else "%m/%d/"
    numeric_formats = [order + "%y", order + "%Y", "%d.%m.%y", "%d.%m.%Y", "%Y/%m/%d", "%Y.%m.%d"]
    slashed = f"replace(replace({value}, '-', '/'), ',', '')"
    spaced = rf"regexp_replace({value}, '{DATE_SEPARATOR}', '\1 ', 'g')"
    local = (
        f"coalesce(try_strptime({slashed}, {_build_format_list(numeric_formats)}), "
        f"try_strptime({spaced}, {_build_format_list(MONTH_NAME_FORMATS)}), "
        f"try_strptime({value}, '%Y%m%dT%H%M%S'))"
    )
    rfc_2822 = f"try_strptime(replace({value}, 'GMT', '+00'), '%a, %d %b %Y %H:%M:%S %z')"
    return (
        f"coalesce({_build_to_utc(local, zone)}, timezone('UTC', {rfc_2822}), "
        f"try_strptime({value}, '%Y%m%dT%H%M%SZ'))"
    )


def build_timestamp_cast(value: str, sql_type: str, date_order: str, zone: str) -> str:
    if get_type_family(sql_type) == "zoned":
        return f"timezone('UTC', {value})"
    if get_type_family(sql_type) == "time":
        return _build_to_utc(f"cast({value} as timestamp)", zone)
    from_integer, from_float = (
        _build_numeric_timestamp(f"try_cast({value} as {target})", zone)
        for target in ("bigint", "double")
    )
    if get_type_family(sql_type) != "text":
        return from_integer if get_type_family(sql_type) == "integer" else from_float
    # DuckDB parses a UTC offset only directly after the seconds.
    unspaced = rf"regexp_replace({value}, ' ([+-][\d:]+)$', '\1')"
    zoned = rf"regexp_replace({unspaced}, '([ T]\d\d:\d\d)([^:\d])', '\1:00\2')"
    casts_by_pattern = {
        ISO_LOCAL: _build_to_utc(f"try_cast({value} as timestamp)", zone),
        ISO_UTC: f"try_cast({value} as timestamp)",
        ISO_ZONED: f"timezone('UTC', try_cast({zoned} as timestamptz))",
        r"\d+": from_integer,
        r"\d+\.\d+": from_float,
    }
    branches = " ".join(
        f"when regexp_full_match({value}, '{pattern}') then {sql}"
        for pattern, sql in casts_by_pattern.items()
    )
    fallback = _build_text_timestamp(value, date_order, zone)
    return f"case {branches} when {value} <> '' then {fallback} end"
