dashboard_title: Greenhouse planning
position:
  DASHBOARD_VERSION_KEY: v2
  ROOT_ID:
    id: ROOT_ID
    type: ROOT
    children:
    - GRID_ID
  GRID_ID:
    id: GRID_ID
    type: GRID
    children:
    - ROW-1
  ROW-1:
    id: ROW-1
    type: ROW
    children:
    - CHART-5
    meta:
      background: BACKGROUND_TRANSPARENT
  CHART-5:
    id: CHART-5
    type: CHART
    children: []
    meta:
      chartId: 5
      uuid: 152cdec6-6b41-50b6-9309-bc3e49abe84d
      width: 6
      height: 50
metadata:
  native_filter_configuration:
  - id: NATIVE_FILTER-1
    name: Greenhouse
    filterType: filter_select
    targets:
    - datasetUuid: 56d9e447-e1eb-5c6b-83eb-f42f75808652
      column:
        name: greenhouse
    scope:
      rootPath:
      - ROOT_ID
      excluded: []
uuid: b9fa1be7-83b0-5666-9352-ca9fb3f856fb
version: 1.0.0
