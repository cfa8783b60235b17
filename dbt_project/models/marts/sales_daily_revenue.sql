select
    order_date,
    count(*) as order_count,
    sum(net_revenue) as net_revenue,
    sum(case when channel = 'web' then net_revenue else 0 end) as web_revenue
from {{ ref('fct_orders') }}
group by order_date
