select shop, sum(gross) as revenue
from {{ source('finance', 'revenue') }}
group by shop
