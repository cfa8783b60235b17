select
    deliveries.delivery_id,
    deliveries.carrier,
    customers.zone_name,
    customers.promised_days,
    date_diff('day', deliveries.shipped_at, deliveries.delivered_at) as days_in_transit
from {{ ref('stg_deliveries') }} as deliveries
inner join {{ ref('stg_orders') }} as orders on orders.order_id = deliveries.order_id
inner join {{ ref('int_customers_zoned') }} as customers on customers.customer_id = orders.customer_id
where deliveries.delivered_at is not null
