/**
 * One of the clusters in client-node's `KubeConfig`.
 * @inline
 */
export interface KubeConfigCluster {
  readonly name: string;
  readonly server: string;
  readonly caData?: string | undefined;
  readonly caFile?: string | undefined;
  readonly skipTLSVerify?: boolean | undefined;
  readonly tlsServerName?: string | undefined;
  readonly proxyUrl?: string | undefined;
}

/**
 * One of the users in client-node's `KubeConfig`.
 * @inline
 */
export interface KubeConfigUser {
  readonly name: string;
  readonly certData?: string | undefined;
  readonly certFile?: string | undefined;
  readonly keyData?: string | undefined;
  readonly keyFile?: string | undefined;
  readonly token?: string | undefined;
  readonly username?: string | undefined;
  readonly impersonateUser?: string | undefined;
  readonly exec?: unknown;
  readonly authProvider?: unknown;
}

/**
 * One of the contexts in client-node's `KubeConfig`.
 * @inline
 */
export interface KubeConfigContext {
  readonly name: string;
  readonly cluster: string;
  readonly user?: string | undefined;
  readonly namespace?: string | undefined;
}

/**
 * client-node's `KubeConfig`, of version 1 or 2, by its shape. Its own declaration is not used, because that compiles
 * only with `skipLibCheck`.
 */
export interface KubeConfigLike {
  clusters: KubeConfigCluster[];
  users: KubeConfigUser[];
  contexts: KubeConfigContext[];
  currentContext: string;
  applyToHTTPSOptions(options: object): Promise<void>;
  makeApiClient<Api extends object>(type: new (configuration: never) => Api): Api;
}
