select
    order_date,
    count(*) as order_count,
    sum(gross_revenue) as gross_revenue,
    sum(refunds) as refunds,
    sum(net_revenue) as net_revenue,
    sum(net_revenue - cost_of_goods) as gross_margin
from {{ ref('fct_orders') }}
where status <> 'cancelled'
group by order_date
