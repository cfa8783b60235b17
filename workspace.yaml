load_from:
  - python_module:
      module_name: lineage_assets.demo.definitions
      location_name: nursery
