export * as root from 'kube-informers';
export * as controller from 'kube-informers/controller';
export * as manifests from 'kube-informers/manifests';
export * as metrics from 'kube-informers/metrics';
export * as operations from 'kube-informers/operations';
export * as rxjs from 'kube-informers/rxjs';
export * as testing from 'kube-informers/testing';
export * as webhooks from 'kube-informers/webhooks';
