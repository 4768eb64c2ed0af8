"""What a hosted site adds: PostgreSQL, S3, HTTPS, logs and metrics."""
