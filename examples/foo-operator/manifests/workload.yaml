apiVersion: apps/v1
kind: Deployment
metadata:
  name: foo-operator
  namespace: foo-system
spec:
  replicas: 2
  selector:
    matchLabels: { app: foo-operator }
  template:
    metadata:
      labels: { app: foo-operator }
    spec:
      serviceAccountName: foo-operator
      volumes:
        - { name: tls, secret: { secretName: foo-operator-tls } }
      containers:
        - name: operator
          image: foo-operator:0.1.0 # Build it from operator.ts, as in docs/operator-guide.md.
          ports:
            - { name: http, containerPort: 8080 }
            - { name: webhooks, containerPort: 9443 }
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
