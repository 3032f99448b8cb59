spec:
  existing: keep
