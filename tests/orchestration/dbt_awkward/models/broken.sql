{{ config(tags=['late']) }}
select nothing from {{ ref('late') }}
