// Starts Swagger UI on /docs.
import { at } from "./service.js";

const spec = await (await fetch(at("/openapi.json"))).json();
SwaggerUIBundle({
  dom_id: "#docs",
  // Only the browser knows the path prefix that a proxy puts the service under.
  spec: { ...spec, servers: [{ url: at("/").href.replace(/\/$/, "") }] },
  tryItOutEnabled: true,
  validatorUrl: null, // It is on another host.
});
