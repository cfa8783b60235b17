with history as (
    select
        customer_id,
        min(order_date) as first_order_date,
        max(order_date) as last_order_date,
        count(*) as order_count,
        sum(net_revenue) as lifetime_revenue
    from {{ ref('fct_orders') }}
    where status <> 'cancelled'
    group by customer_id
)

select
    customers.customer_id,
    customers.full_name,
    customers.email,
    customers.phone_number,
    customers.zone_name,
    customers.customer_type,
    customers.marketing_opt_in,
    history.first_order_date,
    history.last_order_date,
    coalesce(history.order_count, 0) as order_count,
    coalesce(history.lifetime_revenue, 0) as lifetime_revenue
from {{ ref('int_customers_zoned') }} as customers
left join history on history.customer_id = customers.customer_id
