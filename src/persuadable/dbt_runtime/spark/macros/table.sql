{# dbt-spark drops a table before it rebuilds it. These leave the old rows until the new are whole.
   dbt accepts a Python statement only in a materialization's own body. #}

{% materialization uplift_table, adapter='upliftspark', supported_languages=['sql', 'python'] %}
    {{ upliftspark_run_pre_hooks() }}
    {% if model.language == 'python' %}
        {% call statement('main', language='python') %}{{ compiled_code }}{% endcall %}
    {% else %}
        {{ upliftspark_write_rows(is_append=false) }}
    {% endif %}
    {{ return(upliftspark_finish_table()) }}
{% endmaterialization %}


{% materialization uplift_view, adapter='upliftspark' %}
    {{ return(materialization_view_spark()) }}
{% endmaterialization %}


{# A host's Python models are of this kind, and so are ours under its `+materialized: table`. #}
{% materialization table, adapter='upliftspark', supported_languages=['sql', 'python'] %}
    {% if model.language == 'python' %}
        {{ upliftspark_run_pre_hooks() }}
        {% call statement('main', language='python') %}{{ compiled_code }}{% endcall %}
        {{ return(upliftspark_finish_table()) }}
    {% elif model.package_name == 'persuadable' %}
        {{ return(materialization_uplift_table_upliftspark()) }}
    {% endif %}
    {{ return(materialization_table_spark()) }}
{% endmaterialization %}


{# Ours use the append strategy. #}
{% materialization incremental, adapter='upliftspark', supported_languages=['sql', 'python'] %}
    {% if model.package_name != 'persuadable' %}
        {{ return(materialization_incremental_spark()) }}
    {% endif %}
    {{ upliftspark_run_pre_hooks() }}
    {% if model.language == 'python' %}
        {% call statement('main', language='python') %}{{ compiled_code }}{% endcall %}
    {% else %}
        {{ upliftspark_write_rows(is_append=is_incremental()) }}
    {% endif %}
    {{ return(upliftspark_finish_table()) }}
{% endmaterialization %}


{# Spark has no transactions, so a hook outside one runs as any other. #}
{% macro upliftspark_run_pre_hooks() %}
    {% for hook in pre_hooks %}{{ run_hooks([{'sql': hook.sql, 'transaction': true}]) }}{% endfor %}
{% endmacro %}


{% macro upliftspark_write_rows(is_append) %}
    {% if config.get('contract').enforced %}{{ get_assert_columns_equivalent(sql) }}{% endif %}
    {% call noop_statement('main', 'OK') %}{{ sql }}{% endcall %}
    {% do adapter.write_table(this, sql, is_append) %}
{% endmacro %}


{% macro upliftspark_finish_table() %}
    {{ run_hooks(post_hooks) }}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmacro %}


{# A contract's `timestamp` has no zone, as on DuckDB. #}
{% macro upliftspark__format_column(column) -%}
    {% set type = column.dtype | replace('timestamp_ntz', 'timestamp') %}
    {{ return({'name': column.column, 'data_type': type, 'formatted': column.column ~ ' ' ~ type}) }}
{%- endmacro %}
