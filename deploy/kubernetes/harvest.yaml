apiVersion: batch/v1
kind: CronJob
metadata:
  name: odigraph-harvest
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 21600
      template:
        metadata:
          labels: {app.kubernetes.io/name: odigraph, app.kubernetes.io/component: harvest}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: harvest
              image: odigraph
              # The default is a worker for each core of the node, whatever the pod's share.
              args: [harvest, $(REPOSITORY_URL), --config, /etc/odigraph/odigraph.toml, --workers, "2"]
              envFrom:
                - configMapRef: {name: odigraph}
                - secretRef: {name: odigraph-harvest}
              resources:
                requests: {cpu: "2", memory: 2Gi}
                limits: {memory: 4Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/odigraph, readOnly: true}
                - {name: data, mountPath: /data}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: config, configMap: {name: odigraph-config}}
            - {name: data, emptyDir: {}}
            - {name: tmp, emptyDir: {}}
