dsn:
  similarity: 1.0
