dashboard_title: Finance overview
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
    - CHART-1
    - CHART-2
    meta:
      background: BACKGROUND_TRANSPARENT
  CHART-1:
    id: CHART-1
    type: CHART
    children: []
    meta:
      chartId: 1
      uuid: 0918f838-470c-536b-9f8b-3656828cdee0
      width: 6
      height: 50
  CHART-2:
    id: CHART-2
    type: CHART
    children: []
    meta:
      chartId: 2
      uuid: 166678b5-01de-56d8-bcc1-7130a5b918e5
      width: 6
      height: 50
metadata:
  native_filter_configuration:
  - id: NATIVE_FILTER-1
    name: Period
    filterType: filter_time
    targets:
    - {}
    scope:
      rootPath:
      - ROOT_ID
      excluded: []
uuid: 81b83f32-2816-59ba-ac55-5483f8b70d6e
version: 1.0.0
