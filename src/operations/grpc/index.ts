// Calls a function of a pipeline that another program serves. The gRPC packages are optional, and loaded on first use.
export { grpcFunction, type GrpcFunctionOptions } from './grpc-function.js';
