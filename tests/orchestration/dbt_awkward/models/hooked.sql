{{ config(materialized='table', post_hook="update {{ this }} set n = o.amount from raw.orders o") }}
select 0 as n
