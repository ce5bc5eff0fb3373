# The operator serves the certificate in the Secret foo-operator-tls, which must be valid for
# foo-operator.foo-system.svc. Put its authority in each `clientConfig.caBundle`, as docs/operator-guide.md does.
apiVersion: v1
kind: Service
metadata:
  name: foo-operator
  namespace: foo-system
spec:
  selector: { app: foo-operator }
  ports:
    - { port: 443, targetPort: webhooks }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: foo-operator
webhooks:
  - name: default.foos.example.com
    clientConfig:
      service: { namespace: foo-system, name: foo-operator, path: /default }
    rules:
      - { apiGroups: [example.com], apiVersions: [v1], resources: [foos], operations: [CREATE] }
    admissionReviewVersions: [v1]
    sideEffects: None
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: foo-operator
webhooks:
  - name: validate.foos.example.com
    clientConfig:
      service: { namespace: foo-system, name: foo-operator, path: /validate }
    rules:
      - { apiGroups: [example.com], apiVersions: [v1], resources: [foos], operations: [CREATE, UPDATE] }
    admissionReviewVersions: [v1]
    sideEffects: None
