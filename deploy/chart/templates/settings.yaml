{{- $name := .Release.Name }}
{{- $own := list $name (printf "%s.%s" $name .Release.Namespace) (printf "%s.%s.svc" $name .Release.Namespace) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
data:
  skua.toml: |
    [coordinator]
    run_tasks = {{ .Values.coordinator.runTasks }}
    allow_remote_clients = {{ .Values.coordinator.allowRemoteClients }}
    allowed_hosts = {{ concat $own .Values.coordinator.allowedHosts | toJson }}
    exchange_port = 8081
    shutdown_timeout = "{{ .Values.drainSeconds }}s"
    [worker]
    shutdown_timeout = "{{ .Values.drainSeconds }}s"
  {{- range $catalog, $text := .Values.catalogs }}
  {{ $catalog }}.properties: {{ $text | quote }}
  {{- end }}
