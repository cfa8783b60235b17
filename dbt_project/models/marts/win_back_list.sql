select
    customer_id,
    full_name,
    phone_number,
    zone_name,
    lifetime_revenue,
    last_order_date
from {{ ref('dim_customers') }}
where marketing_opt_in
    and phone_number is not null
    and last_order_date < (select max(order_date) from {{ ref('fct_orders') }}) - interval 14 day
