// By default, Swagger UI sends the document's address to a validator on another host.
window.SwaggerUIBundle({ url: "openapi.json", dom_id: "#explorer", validatorUrl: null, defaultModelsExpandDepth: 0 });
