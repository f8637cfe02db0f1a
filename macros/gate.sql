{# The package's models that `unique_id` depends on, and that this command does not build. #}
{% macro uplift_list_unselected_ancestors(unique_id) %}
    {% set ancestors = [unique_id] %}
    {% for ancestor in ancestors %}
        {% for parent in graph.nodes[ancestor].depends_on.nodes
            if parent.startswith('model.persuadable.') and parent not in ancestors %}
            {% do ancestors.append(parent) %}
        {% endfor %}
    {% endfor %}
    {{ return(ancestors | reject('in', selected_resources) | list) }}
{% endmacro %}


{% macro uplift_describe_selection() %}
    {% set arguments = [] %}
    {% for name in ['select', 'exclude', 'selector'] %}
        {% do arguments.append(invocation_args_dict.get(name) or none) %}
    {% endfor %}
    {{ return(tojson(arguments)) }}
{% endmacro %}


{# The selection, if it builds everything that a release depends on. #}
{% macro uplift_describe_complete_selection() %}
    {% set selection = uplift_describe_selection() %}
    {% set is_complete = selection == tojson([none, none, none])
        or not uplift_list_unselected_ancestors('model.persuadable.uplift_published') %}
    {{ return(selection if is_complete else none) }}
{% endmacro %}


{# Why the checks may not describe what this model would publish. #}
{% macro uplift_explain_stale_checks(settings) %}
    {% if selected_resources %}
        {% set unselected = uplift_list_unselected_ancestors(model.unique_id) %}
        {{ return(unselected and "the selection leaves out " ~ unselected[0]) }}
    {% endif %}
    {# `dbt retry` hides its selection, but repeats the arguments of the command that failed. #}
    {% set build = uplift_read_rows(settings) | first %}
    {% if not build or build.complete_selection != uplift_describe_selection() %}
        {{ return("the retried command did not select every model") }}
    {% endif %}
    {% set age = run_started_at.replace(tzinfo=none) - build.started_at.replace(tzinfo=none) %}
    {{ return(age.days >= 1 and "the retried build began over a day ago") }}
{% endmacro %}


{# `dbt run` and node selection skip tests, so each published model reads the gate itself. #}
{% macro uplift_require_open_gate(gate, settings) %}
    {% if execute and flags.WHICH in ('build', 'run', 'retry') %}
        {% set stale_reason = uplift_explain_stale_checks(settings) %}
        {% if stale_reason %}
            {% set reason = stale_reason ~ ", so the checks may be stale. Run dbt build, or select "
                ~ "+uplift_published." %}
        {% else %}
            {% set failed = run_query("select message from " ~ gate ~ " where is_blocking") %}
            {% set reason = failed.rows and "a check failed. " ~ failed.rows[0].message %}
        {% endif %}
        {% if reason %}
            {{ adapter.dispatch('uplift_raise_error', 'persuadable')("Nothing is published: " ~ reason) }}
        {% endif %}
    {% endif %}
{% endmacro %}
