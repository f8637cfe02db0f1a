{% set plan = ref('persuadable', 'int_uplift__readout_plan') -%}
{% set plan_rows = uplift_read_rows(plan) -%}
{% set numerators, denominators = {}, {} -%}
{% for metric in plan_rows if metric.is_primary -%}
    {% do numerators.update({metric.campaign: metric.numerator}) -%}
    {% do denominators.update({metric.campaign: metric.denominator or 1}) -%}
{% endfor -%}
{% set numerator = uplift_choose_by_campaign(numerators or {'': 'cast(null as double)'}) -%}
{% set denominator = uplift_choose_by_campaign(denominators or {'': 1}) -%}
{% set has_metric = 'not is_open and ' ~ numerator ~ ' * ' ~ denominator ~ ' is not null' -%}
{% set moments = ['y', 'd', 'yy', 'yd', 'dd'] -%}
{% set sums -%}
    {{ uplift_sum_probabilities() }},
    sum(value / probability) as value_sum,
    sum(value * value / probability) as value_square_sum,
    count(converted) as outcome_count,
    sum(converted) as buyer_count,
    count(y) as metric_count,
    count(case when y <> 0 then 1 end) as nonzero_count,
    {{ uplift_sum_moments(moments) }}
{%- endset -%}

-- One row per experiment, arm, feature and bin: the sums for the balance tests, and those of the
-- primary metric for the subgroups.
with bins as (
    select * from {{ plan }}
    where feature is not null
),

units as (
    select
        *,
        case when {{ has_metric }} then {{ numerator }} / probability end as y,
        case when {{ has_metric }} then {{ denominator }} / probability end as d
    from {{ ref('persuadable', 'int_uplift__experiment_examples') }}
    where is_unit_lead
),

counted as (
    {{ uplift_count_by_cut_point(
        'units', plan_rows | selectattr('feature') | list,
        'campaign, experiment_id, arm, is_control', sums, ['probability', 'converted', 'y', 'd']
    ) }}
),

binned as (
    {{ uplift_assign_bins('counted', 'bins') }}
)

select
    binned.campaign,
    binned.experiment_id,
    binned.arm,
    binned.is_control,
    {% for column in [
        'unit_count', 'p_sum', 'p_variance_sum', 'odds_sum', 'weight_sum', 'weight_square_sum',
        'value_sum', 'value_square_sum', 'outcome_count', 'buyer_count', 'metric_count',
        'nonzero_count',
    ] + moments -%}
        cast(sum(binned.{{ column }}) as double) as {{ column }},
    {% endfor -%}
    bins.feature,
    bins.kind,
    bins.bin,
    bins.label
from binned
inner join bins on binned.column_name = bins.column_name and binned.bin = bins.bin
group by
    binned.campaign, binned.experiment_id, binned.arm, binned.is_control,
    bins.feature, bins.kind, bins.bin, bins.label
