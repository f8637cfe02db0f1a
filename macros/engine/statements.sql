{# The statements that the engines run differently. Each default is DuckDB's. #}

{% macro default__uplift_read_rows(relation) -%}
    {{ return(run_query('select * from ' ~ relation).rows) }}
{%- endmacro %}
{% macro spark__uplift_read_rows(relation) -%}
    {{ return(adapter.read_rows(relation)) }}
{%- endmacro %}


{% macro default__uplift_list_columns(relation) -%}
    {{ return(adapter.get_columns_in_relation(relation) | map(attribute='name') | list) }}
{%- endmacro %}
{% macro spark__uplift_list_columns(relation) -%}
    {{ return(adapter.list_columns(relation)) }}
{%- endmacro %}


{% macro default__uplift_delete_where(relation, condition) -%}
    delete from {{ relation }} where {{ condition }}
{%- endmacro %}
{# Plain Parquet tables have no `delete`. #}
{% macro spark__uplift_delete_where(relation, condition) -%}
    {% do adapter.delete_rows(relation, condition) %}
{%- endmacro %}


{# Stops the build with a message. #}
{% macro default__uplift_raise_error(message) -%}
    select error({{ persuadable.uplift_literal(message) }})
{%- endmacro %}
{% macro spark__uplift_raise_error(message) -%}
    {% do exceptions.raise_database_error(message) %}
{%- endmacro %}


{# A Python model reports a bad setting or input in a variable, so that no traceback buries it. #}
{% macro uplift_raise_model_error() %}
    {% if execute and model.language == 'python' %}
        {{ adapter.dispatch('uplift_raise_model_error', 'persuadable')() }}
    {% endif %}
{% endmacro %}
{% macro default__uplift_raise_model_error() %}
    select error(message) from (select getvariable('uplift_error') as message)
    where message is not null
{% endmacro %}
{# The adapter has raised it already. #}
{% macro spark__uplift_raise_model_error() %}{% endmacro %}
