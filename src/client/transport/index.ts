// The way to a server: credentials, TLS and proxies, and a pool of HTTP/2 or HTTP/1.1 connections whose health is checked.
// It carries bytes, and knows nothing of Kubernetes objects.
export { refusedCertificate } from './dial/failures.js';
export { Endpoint, type Access } from './endpoint.js';
export type { HttpRequest, HttpResponse } from './http/connection.js';
export { ConnectionPool } from './http/pool.js';
export { http } from './node-http.js';
