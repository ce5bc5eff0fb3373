import { is, type Rule } from '../../base/arguments/index.js';
import type { RbacRule } from '../rbac.js';

/** How a real test server starts. */
export interface RealServerOptions {
  /** The folder that holds `etcd` and `kube-apiserver`. Default: the variable `KUBEBUILDER_ASSETS`. */
  readonly assets?: string | undefined;
  /** More flags for kube-apiserver, such as `--feature-gates=WatchList=true`. */
  readonly flags?: readonly string[] | undefined;
  /**
   * The controllers to run, such as `garbagecollector` and `namespace`. They need `kube-controller-manager` in the same
   * folder. Default: none, so that no dependent goes with its owner, and a deleted namespace stays.
   */
  readonly controllers?: readonly string[] | undefined;
  /** The only rights of `connect()` and `kubeConfig`, in all namespaces. Default: all rights, which `direct` keeps. */
  readonly rules?: readonly RbacRule[] | undefined;
}

const arrayOf = (item: Rule, expected: string): Rule => ({
  expected,
  test: (value) => Array.isArray(value) && value.every(item.test),
});

/** The rules for {@link RealServerOptions}. */
export const REAL_OPTION_RULES: Readonly<Record<keyof RealServerOptions, Rule>> = {
  assets: is.string,
  flags: arrayOf(is.string, 'an array of flags'),
  controllers: arrayOf(is.string, 'an array of names of controllers'),
  rules: arrayOf(is.object, 'an array of RBAC rules'),
};
