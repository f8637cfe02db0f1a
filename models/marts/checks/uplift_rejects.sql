{% set faulty_inputs = uplift_read_values(
    ref('persuadable', 'int_uplift__input_checks'),
    'subject',
    'reject_count > 0',
) -%}

-- One row per input row that could not be read. An input without any is not scanned again.
{% for name, relation in [
    ('experiment', ref('persuadable', 'stg_uplift__experiment')),
    ('customers', ref('persuadable', 'stg_uplift__customers')),
    ('suppressions', uplift_stage_suppressions(source('uplift_inputs', 'suppressions'))),
    ('events', ref('persuadable', 'stg_uplift__events')),
] -%}
    select
        '{{ name }}' as input_name,
        staged.input_row,
        staged.raw_customer_id as customer_id,
        staged.reject_reason
    from {{ relation }} as staged
    where staged.reject_reason is not null and {{ (name in faulty_inputs) | lower }}
    {{ 'union all' if not loop.last }}
{% endfor %}
