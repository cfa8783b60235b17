select upper(zone) as loud from {{ ref('people', v=2) }}
