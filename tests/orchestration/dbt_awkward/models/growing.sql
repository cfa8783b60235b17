{{ config(materialized='incremental') }}
select amount, changed from {{ ref('staged') }}
{% if is_incremental() %} where changed > (select max(changed) from {{ this }}) {% endif %}
