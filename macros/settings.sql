{# The vars and the project's layout as YAML, which keeps dates. `persuadable.config` validates it. #}
{% macro uplift_context() %}
    {% if execute and (flags.EMPTY or invocation_args_dict.get('sample')) %}
        {{ exceptions.raise_compiler_error(
            "Persuadable does not build with --empty or --sample, which would replace real "
            ~ "results. Add --exclude package:persuadable."
        ) }}
    {% endif %}
    {% set raw_vars = {} %}
    {% for name in [
        'experiment', 'events', 'customers', 'suppressions', 'holdout', 'campaigns', 'frequency_cap',
        'output_dir', 'dataset', 'as_of', 'timezone', 'currency', 'session_gap_minutes',
        'outcome_days', 'outcome', 'learner', 'compare', 'estimator', 'seed', 'retrain', 'pin',
        'value_per_conversion', 'margin', 'contact_cost', 'coupon_cost', 'budget', 'max_contacts',
        'contact_gap_days', 'holdback', 'exploration', 'sent', 'erase', 'take_over_output',
        'power', 'accept', 'thresholds', 'demo', 'demo_customers', 'demo_scenario', 'unit_tests',
    ] if var.has_var('uplift_' ~ name) %}
        {% do raw_vars.update({name: var('uplift_' ~ name)}) %}
    {% endfor %}
    {{ return(toyaml({
        'package_version': '0.2.0',
        'vars': raw_vars,
        'relations': uplift_resolve_inputs(raw_vars),
        'command_line_vars': invocation_args_dict.get('vars', {}),
        'project_dir': invocation_args_dict.get('project_dir', '.') | string,
        'is_standalone': project_name == 'persuadable',
        'deployment': uplift_describe_deployment() if execute else {},
    })) }}
{% endmacro %}


{# The relation of each input that is a `ref` or a `source` of the host. #}
{% macro uplift_resolve_inputs(raw_vars) %}
    {% set relations = {} %}
    {% for name, input in raw_vars.items() if input is mapping and name != 'campaigns' %}
        {% if input.get('ref') is string %}
            {% do relations.update({name: ref(project_name, input.ref) | string}) %}
        {% elif input.get('source') is sequence and input.source | length == 2 %}
            {% do relations.update({name: source(input.source[0], input.source[1]) | string}) %}
        {% endif %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}


{# Where this target keeps the package's sources and models, and what the command selects. #}
{% macro uplift_describe_deployment() %}
    {% set nodes = graph.nodes.values() | selectattr('package_name', 'eq', 'persuadable') | list %}
    {% set models = [] %}
    {% for node in nodes | selectattr('resource_type', 'eq', 'model') %}
        {% do models.append({
            'name': node.name,
            'database': node.database | string,
            'schema': node.schema,
            'identifier': node.alias,
        }) %}
    {% endfor %}
    {% set state = graph.sources['source.persuadable.uplift_state.models'] %}
    {{ return({
        'target_name': target.name,
        'state_database': state.database | string,
        'state_schema': state.schema,
        'models': models,
        'package_dir': (nodes | selectattr('resource_type', 'eq', 'seed') | first).root_path,
        'complete_selection': uplift_describe_complete_selection(),
    }) }}
{% endmacro %}
