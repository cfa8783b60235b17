{{ config(materialized='table') }}
select * from {{ ref('inlined') }}
