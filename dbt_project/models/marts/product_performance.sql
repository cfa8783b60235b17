with sold as (
    select
        lines.product_id,
        sum(lines.quantity) as units_sold,
        sum(lines.gross_amount - lines.discount) as revenue,
        sum(lines.cost) as cost
    from {{ ref('int_order_lines_priced') }} as lines
    inner join {{ ref('stg_orders') }} as orders on orders.order_id = lines.order_id
    where orders.status <> 'cancelled'
    group by lines.product_id
)

select
    products.product_id,
    products.product_name,
    products.category,
    sold.units_sold,
    sold.revenue,
    sold.revenue - sold.cost as margin,
    rank() over (partition by products.category order by sold.revenue desc) as rank_in_category
from {{ ref('dim_products') }} as products
inner join sold on sold.product_id = products.product_id
