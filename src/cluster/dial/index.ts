export { createDialer, type Certificates } from './dialer.js';
export { refusedCertificate } from './failures.js';
export { chooseProxy, parseProxy } from './proxy-rules.js';
