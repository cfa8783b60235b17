{% snapshot history %}
{{ config(unique_key='amount', strategy='check', check_cols=['status']) }}
select {% if true %}amount, {% endif %}status from {{ ref('staged') }}
{% endsnapshot %}
