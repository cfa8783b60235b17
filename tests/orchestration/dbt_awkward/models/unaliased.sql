select status, sum(amount) from {{ ref('staged') }} group by 1
