kind: inline
streamed: true
