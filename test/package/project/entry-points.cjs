/* eslint-disable @typescript-eslint/no-require-imports -- this is how a CommonJS project loads the package */
module.exports = {
  root: require('kube-informers'),
  controller: require('kube-informers/controller'),
  manifests: require('kube-informers/manifests'),
  metrics: require('kube-informers/metrics'),
  operations: require('kube-informers/operations'),
  rxjs: require('kube-informers/rxjs'),
  testing: require('kube-informers/testing'),
  webhooks: require('kube-informers/webhooks'),
};
