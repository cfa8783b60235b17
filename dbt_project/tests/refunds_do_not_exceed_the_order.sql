select order_id
from {{ ref('fct_orders') }}
where refunds > gross_revenue + delivery_fee
