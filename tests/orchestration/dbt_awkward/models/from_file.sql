{{ config(materialized='table') }}
select * from {{ source('files', 'fees') }}
