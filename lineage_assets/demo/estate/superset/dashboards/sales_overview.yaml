dashboard_title: Sales overview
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
    - CHART-3
    - CHART-4
    meta:
      background: BACKGROUND_TRANSPARENT
  CHART-3:
    id: CHART-3
    type: CHART
    children: []
    meta:
      chartId: 3
      uuid: 915a4a2d-030f-5b11-9c04-2970138ebd4b
      width: 6
      height: 50
  CHART-4:
    id: CHART-4
    type: CHART
    children: []
    meta:
      chartId: 4
      uuid: 428672a3-b23c-559d-b80d-4a5dac7e0704
      width: 6
      height: 50
metadata:
  native_filter_configuration:
  - id: NATIVE_FILTER-1
    name: Channel
    filterType: filter_select
    targets:
    - datasetUuid: c31f916d-00d7-527a-8582-1e5e4c8229de
      column:
        name: channel
    scope:
      rootPath:
      - ROOT_ID
      excluded: []
uuid: efac9948-674a-569d-97c6-b935f7fcb87c
version: 1.0.0
