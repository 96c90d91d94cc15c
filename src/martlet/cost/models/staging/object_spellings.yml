description: Each name of a table or view in the logs of each day.
kind: window
partition_by: record_date
columns:
  record_date:
  uri: STRING. The name as logged.
