{{/* The pod of either kind of node. Takes the chart's root, the node's role and its arguments. */}}
{{- define "skua.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels:
    app.kubernetes.io/instance: {{ .root.Release.Name }}
    app.kubernetes.io/component: {{ .role }}
  {{- if eq .role "coordinator" }}
  annotations:
    checksum/settings: {{ list $values.coordinator $values.catalogs | toJson | sha256sum }}
  {{- end }}
spec:
  terminationGracePeriodSeconds: {{ add $values.drainSeconds 10 }}
  securityContext: {runAsNonRoot: true}
  containers:
    - name: skua
      image: {{ $values.image | quote }}
      args: {{ concat .args (list "--config" "/etc/skua/skua.toml" "--spill-dir" "/spill") | toJson }}
      envFrom:
        - secretRef: {name: {{ $values.secretName | quote }}}
      ports:
        - {name: http, containerPort: 8080}
        - {name: exchange, containerPort: 8081}
      resources: {{ (get $values .role).resources | toJson }}
      livenessProbe:
        httpGet:
          path: /v1/info
          port: http
          httpHeaders: [{name: Host, value: localhost}]
      readinessProbe:
        periodSeconds: 2
        httpGet:
          path: {{ eq .role "worker" | ternary "/v1/info/ready" "/v1/info" }}
          port: http
          httpHeaders: [{name: Host, value: localhost}]
      volumeMounts:
        - {name: settings, mountPath: /etc/skua}
        - {name: spill, mountPath: /spill}
  volumes:
    - {name: settings, configMap: {name: {{ .root.Release.Name }}}}
    - {name: spill, emptyDir: {}}
{{- end }}
