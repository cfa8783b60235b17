select district, cast(started_at as date) as day, sum(fare) as revenue, count(*) as rides
from {{ ref('fct_rides') }}
group by 1, 2
