export { grpcFunction, type GrpcFunctionOptions } from './grpc-function.js';
