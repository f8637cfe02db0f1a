{# Compile-time reads. Before the first build they give nothing, so `dbt compile` still works. #}

{# Whether the models that this one reads exist. A build has just made them. #}
{% macro uplift_has_built_parents() %}
    {% if not execute or flags.WHICH in ('build', 'run', 'retry') and model.resource_type == 'model' %}
        {{ return(execute) }}
    {% endif %}
    {% for name in model.depends_on.nodes if name in graph.nodes %}
        {% set node = graph.nodes[name] %}
        {% if not adapter.get_relation(node.database, node.schema, node.alias) %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}


{% macro uplift_query_rows(query) %}
    {{ return(run_query(query).rows if uplift_has_built_parents() else []) }}
{% endmacro %}


{# The rows of a small table, for a model that pivots them into columns. #}
{% macro uplift_read_rows(relation) %}
    {% if not uplift_has_built_parents() %}
        {{ return([]) }}
    {% endif %}
    {{ return(adapter.dispatch('uplift_read_rows', 'persuadable')(relation)) }}
{% endmacro %}


{# The list of structs in `column` of a table with one row. dbt gives DuckDB's as JSON. #}
{% macro uplift_read_items(relation, column) %}
    {% set items = uplift_read_rows(relation) | map(attribute=column) | first | default([]) %}
    {{ return(fromjson(items) if items is string else items) }}
{% endmacro %}


{# The distinct values of `column` in the rows that meet `condition`. As constants in a query, they
   let the engine filter or skip a scan of the log, which a join would not. #}
{% macro uplift_read_values(relation, column, condition) %}
    {% set query = 'select distinct ' ~ column ~ ' from ' ~ relation ~ ' where ' ~ condition %}
    {{ return(uplift_query_rows(query) | map('first') | sort) }}
{% endmacro %}


{% macro uplift_join_literals(texts) -%}
    {% for text in texts %}{{ uplift_literal(text) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{# The sorted names of the columns that match the regular expression `pattern`. #}
{% macro uplift_list_columns(relation, pattern) %}
    {% set names = adapter.dispatch('uplift_list_columns', 'persuadable')(relation) if execute else [] %}
    {% set matches = [] %}
    {% for name in names | sort if modules.re.fullmatch(pattern, name) %}
        {% do matches.append(name) %}
    {% endfor %}
    {{ return(matches) }}
{% endmacro %}
