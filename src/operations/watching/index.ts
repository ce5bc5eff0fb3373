export { Supervisor } from './supervisor.js';
