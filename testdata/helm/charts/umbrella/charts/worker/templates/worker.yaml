{{- define "worker.greeting" }}from the worker{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ include "tools.name" . }}}
data:
  values: {{ toJson .Values | quote }}
  template: {{ .Template.Name }}
  greeting: {{ include "worker.greeting" . }}
