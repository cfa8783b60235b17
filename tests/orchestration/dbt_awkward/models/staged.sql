select id as "OrderId", amount, status, changed from {{ source('raw', 'orders') }}
