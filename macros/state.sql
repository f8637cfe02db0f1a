{# The rows of a table of stored snapshots that count: its latest batch. #}
{% macro uplift_select_snapshot(relation) -%}
    select * from {{ relation }}
    where created_at = (select max(created_at) from {{ relation }})
{%- endmacro %}


{# Ids are excluded from lists whatever their letter case, their leading zeros, or the quotes in
   which a spreadsheet protects those. #}
{% macro uplift_match_key(id) -%}
    trim(leading '0' from translate(lower({{ id }}), concat('="', chr(39)), ''))
{%- endmacro %}
