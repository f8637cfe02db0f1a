{# dbt's own materializations take up to nine statements, at about 10 ms each. These take one,
   which DuckDB runs atomically. Spark's versions are in the adapter. #}

{% materialization uplift_table, default, supported_languages=['sql', 'python'] %}
    {% set table = persuadable.uplift_prepare_relation('table') %}
    {% if model.language == 'python' %}
        {% call statement('main', language='python') -%}
            {{- compiled_code }}

dbtObj.accepts_keyed_result = True

def materialize(rows, connection):
    from persuadable.dbt_runtime.decorator import write_result
    write_result(connection, {{ table | string | tojson }}, rows)
        {%- endcall %}
    {% else %}
        {% call statement('main', auto_begin=false) %}
            create or replace table {{ table }} as
            {{ sql }}
        {% endcall %}
    {% endif %}
    {{ return(persuadable.uplift_finish_relation(table)) }}
{% endmaterialization %}


{% materialization uplift_view, default %}
    {% set view = persuadable.uplift_prepare_relation('view') %}
    {% call statement('main', auto_begin=false) %}
        create or replace view {{ view }} as
        {{ sql }}
    {% endcall %}
    {{ return(persuadable.uplift_finish_relation(view)) }}
{% endmaterialization %}


{% macro uplift_prepare_relation(type) %}
    {% set existing = load_cached_relation(this) %}
    {{ persuadable.uplift_run_hooks(pre_hooks) }}
    {% if existing and existing.type != type %}
        {% do run_query('drop ' ~ existing.type ~ ' ' ~ existing) %}
    {% endif %}
    {% if model.language == 'sql' and config.get('contract').enforced %}
        {{ get_assert_columns_equivalent(sql) }}
    {% endif %}
    {{ return(this.incorporate(type=type)) }}
{% endmacro %}


{% macro uplift_finish_relation(relation) %}
    {{ persuadable.uplift_run_hooks(post_hooks) }}
    {% if config.get('persist_docs') %}
        {% call statement('begin') %}select 1{% endcall %}
        {% do persist_docs(relation, model) %}
        {% do adapter.commit() %}
    {% endif %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}


{# Each hook commits by itself. #}
{% macro uplift_run_hooks(hooks) %}
    {% for hook in hooks %}
        {% set statement = render(hook.sql) | trim %}
        {% if statement %}{% do adapter.add_query(statement, auto_begin=false) %}{% endif %}
    {% endfor %}
{% endmacro %}
