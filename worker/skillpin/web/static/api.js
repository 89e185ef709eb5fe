SwaggerUIBundle({ url: "/api/v1/openapi.json", dom_id: "#viewer", validatorUrl: null, defaultModelsExpandDepth: -1 });
