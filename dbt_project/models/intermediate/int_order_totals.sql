with sold as (
    select
        order_id,
        sum(quantity) as item_count,
        sum(gross_amount) as gross_revenue,
        sum(discount) as discounts,
        sum(cost) as cost_of_goods
    from {{ ref('int_order_lines_priced') }}
    group by order_id
)

select
    sold.*,
    coalesce(refunded.refunds, 0) as refunds
from sold
left join {{ ref('int_order_refunds') }} as refunded on refunded.order_id = sold.order_id
