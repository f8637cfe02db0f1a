{# A failure that leaves nothing to publish fails the test. One that holds back only its own scope
   shows as WARN, as a warning does, and uplift_published reports it. Where dbt would make a warning
   an error, it is silent. #}
{% test uplift_check_passes(model, check_name, is_blocking=true) %}
    {{ config(error_if="> 0 and bool_or(is_blocking)") }}
    {% set is_promoted = flags.WARN_ERROR
        or (flags.WARN_ERROR_OPTIONS and flags.WARN_ERROR_OPTIONS.includes('LogTestResult')) %}
    select scope, subject, status, value, threshold, message, is_blocking from {{ model }}
    where
        check_name = '{{ check_name }}'
        and status in ('warn', 'fail')
        and case when is_blocking then {{ is_blocking | lower }} else {{ (not is_promoted) | lower }} end
{% endtest %}


{# Runs only on request: a failure upstream of the gate would skip the report. #}
{% test uplift_has_key(model, columns) %}
    {{ config(enabled=var('uplift_unit_tests', false)) }}
    select {{ columns | join(', ') }} from {{ model }}
    group by {{ columns | join(', ') }}
    having count(*) > 1 or {{ columns | join(' is null or ') }} is null
{% endtest %}
