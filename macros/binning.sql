{# A bare literal would be a decimal, and might lose digits. #}
{% macro uplift_to_double(value) -%}
    cast({{ "'" ~ value ~ "'" if value or value == 0 else 'null' }} as double)
{%- endmacro %}


{% macro uplift_find_cut_point(column, bins) -%}
    {%- set cuts = bins | map(attribute='lower_bound') | reject('none') | unique | sort -%}
    case
        when {{ column }} is null then null
        {% for cut in cuts -%}
            when {{ column }} < {{ uplift_to_double(cut) }}
                then {{ uplift_to_double(loop.previtem | default('-inf')) }}
        {% endfor -%}
        else {{ uplift_to_double(cuts | last | default('-inf')) }}
    end
{%- endmacro %}


{# Groups `rows` by `keys`, feature and the cut points in `bin_rows`. A number is reported as the
   highest cut point at or below it, and `uplift_assign_bins` then finds its bin in any set.
   `sums` may use the number as `value`, and the `carried` columns. The rows are read once: a
   select for each feature would take memory by the square of their number. #}
{% macro uplift_count_by_cut_point(rows, bin_rows, keys, sums, carried=[]) %}
    {% set no_number, no_text = 'cast(null as double)', 'cast(null as string)' %}
    {% set bin_rows = bin_rows | list %}
    {% set features = bin_rows | groupby('column_name') or [(no_text, [{'kind': 'label'}])] %}
    {% set values, cut_points, categories = [], [], [] %}
    {% for column, bins in features %}
        {% set is_number = bins[0].kind == 'number' %}
        {% do values.append(column if is_number else no_number) %}
        {% do cut_points.append(uplift_find_cut_point(column, bins) if is_number else no_number) %}
        {% do categories.append(no_text if is_number else column) %}
    {% endfor %}
    {% set lists = {'feature_index': range(features | length), 'cut_point': cut_points} %}
    {% if 'value' in sums %}{% do lists.update(value=values) %}{% endif %}
    {% if categories | reject('eq', no_text) | list %}
        {% do lists.update(category=categories) %}
    {% endif %}
    select
        {{ keys }},
        case feature_index
            {% for column, _ in features %} when {{ loop.index0 }} then '{{ column }}'{% endfor %}
        end as column_name,
        cut_point,
        {{ 'category' if 'category' in lists else no_text }} as category,
        {{ sums }}
    from (
        select {{ ([keys] + carried) | join(', ') }}, {{ uplift_unpivot(lists) }}
        from {{ rows }}
        where {{ bin_rows | length }} > 0
    )
    group by {{ keys }}, feature_index, cut_point{{ ', category' if 'category' in lists }}
{% endmacro %}


{# Assigns the result of `uplift_count_by_cut_point` to a bin of each bin set that knows the feature. #}
{% macro uplift_assign_bins(counted, bins) %}
    select
        {{ counted }}.*,
        binned_features.bin_set,
        coalesce(matched.bin, -1) as bin
    from {{ counted }}
    inner join (select distinct bin_set, column_name from {{ bins }}) as binned_features
        on {{ counted }}.column_name = binned_features.column_name
    left join {{ bins }} as matched
        on
            binned_features.bin_set = matched.bin_set
            and binned_features.column_name = matched.column_name
            and case
                when {{ counted }}.category is not null
                    then {{ counted }}.category = matched.category
                when {{ counted }}.cut_point is null then matched.bin = 0
                else
                    matched.bin > 0
                    and coalesce({{ counted }}.cut_point >= matched.lower_bound, true)
                    and coalesce({{ counted }}.cut_point < matched.upper_bound, true)
            end
{% endmacro %}


{# One row per model, period and feature of `bin_counts`: the population stability index. #}
{% macro uplift_select_psi(bin_counts, thresholds) %}
    with shares as (
        select
            *,
            -- Half a customer in every bin keeps an empty one finite.
            (customer_count + 5e-1) / sum(customer_count + 5e-1) over same_feature as p,
            (reference_count + 5e-1) / sum(reference_count + 5e-1) over same_feature as q
        from {{ bin_counts }}
        window same_feature as (partition by model_version, period, feature)
    ),

    indices as (
        select
            campaign,
            model_version,
            period,
            is_latest,
            feature,
            is_modelled,
            round(sum((p - q) * ln(p / q)), 10) as psi,
            -- What chance alone can reach with this few customers.
            max(noise_chi_square) * (1 / sum(customer_count) + 1 / sum(reference_count))
                as noise_floor
        from shares
        group by campaign, model_version, period, is_latest, feature, is_modelled
    )

    select
        indices.*,
        greatest(threshold.warn_at, indices.noise_floor) as warn_at,
        greatest(threshold.fail_at, indices.noise_floor) as fail_at,
        case
            when not indices.is_modelled then 'monitored'
            when indices.psi > greatest(threshold.fail_at, indices.noise_floor) then 'fail'
            when indices.psi > greatest(threshold.warn_at, indices.noise_floor) then 'warn'
            else 'pass'
        end as status
    from indices
    inner join {{ thresholds }} as threshold on threshold.check_name = 'feature_drift'
{% endmacro %}


{# An aggregate of the reference bins that changes when any model does. #}
{% macro uplift_hash_bin_sets() -%}
    coalesce(bit_xor(distinct {{ persuadable.uplift_hash(['bin_set']) }}), 0)
{%- endmacro %}
