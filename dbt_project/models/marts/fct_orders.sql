{{ config(materialized='incremental', unique_key='order_id', on_schema_change='sync_all_columns') }}

select
    orders.order_id,
    orders.customer_id,
    orders.order_date,
    orders.ordered_at,
    orders.status,
    orders.channel,
    totals.item_count,
    totals.gross_revenue,
    totals.discounts,
    totals.refunds,
    orders.delivery_fee,
    totals.gross_revenue - totals.discounts - totals.refunds as net_revenue,
    totals.cost_of_goods,
    orders.loaded_at
from {{ ref('stg_orders') }} as orders
inner join {{ ref('int_order_totals') }} as totals on totals.order_id = orders.order_id
{% if is_incremental() %}
where orders.loaded_at >= (select max(loaded_at) from {{ this }})
{% endif %}
