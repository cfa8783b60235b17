select
    lines.order_line_id,
    lines.order_id,
    lines.product_id,
    lines.quantity,
    lines.quantity * lines.unit_price as gross_amount,
    lines.discount,
    lines.quantity * products.unit_cost as cost
from {{ ref('stg_order_lines') }} as lines
inner join {{ ref('stg_products') }} as products on products.product_id = lines.product_id
