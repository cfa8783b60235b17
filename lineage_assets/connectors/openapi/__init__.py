"""APIs, from their OpenAPI documents."""
