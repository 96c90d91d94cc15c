description: The table behind each spelling in the logs.
kind: view
columns:
  record_date:
  uri: STRING. The name as logged.
  referenced_view_or_table:
  project_id: STRING. Project of the table or view.
  dataset_id:
  table_or_view_id:
  qualified_table_name:
  layer:
  is_temporary:
