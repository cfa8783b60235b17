{{ config(materialized='table') }}
select * from (pivot (select status, amount, changed from {{ ref('staged') }}) on status using sum(amount))
