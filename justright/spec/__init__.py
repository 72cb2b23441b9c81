"""What users ask for. The form, the OpenAPI schema and the CLI are all made from these models."""
