type: dagster_dbt.DbtProjectComponent
attributes:
  project: '{{ project_root }}/transform'
  translation:
    key: "{{ node.schema }}/{{ node.name }}"
