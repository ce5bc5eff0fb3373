export { ConfiguredEndpoint } from './configured-endpoint.js';
export { refusedCertificate } from './dial/failures.js';
export type { Access, Endpoint } from './endpoint.js';
export type { HttpRequest, HttpResponse } from './http/connection.js';
export { ConnectionPool } from './http/pool.js';
export { http } from './node-http.js';
