apiVersion: apps/v1
kind: Deployment
metadata:
  name: odigraph
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: odigraph, app.kubernetes.io/component: service}
  template:
    metadata:
      labels: {app.kubernetes.io/name: odigraph, app.kubernetes.io/component: service}
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service below would set ODIGRAPH_PORT to a tcp:// address.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: odigraph, app.kubernetes.io/component: service}
      containers:
        - name: odigraph
          image: odigraph
          args: [serve, --host, 0.0.0.0, --config, /etc/odigraph/odigraph.toml]
          envFrom:
            - configMapRef: {name: odigraph}
            - secretRef: {name: odigraph-service}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 30
          # A store that is down makes a pod unready. Restarting the pod would not help.
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/odigraph, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: odigraph-config}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: odigraph
spec:
  selector: {app.kubernetes.io/name: odigraph, app.kubernetes.io/component: service}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: odigraph
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: odigraph, app.kubernetes.io/component: service}
