groups:
  - name: data_platform
    owner:
      name: Data Platform
      email: data-platform@nursery.example
  - name: finance
    owner:
      name: Finance
      email: finance@nursery.example
  - name: sales
    owner:
      name: Sales
      email: sales@nursery.example
  - name: operations
    owner:
      name: Operations
      email: operations@nursery.example
