apiVersion: v1
kind: ConfigMap
metadata: {name: {{ include "tools.name" . }}}
data:
  values: {{ toJson .Values | quote }}
  charts: {{ keys .Subcharts | sortAlpha | join " " }}
  dependencies: {{ toJson .Chart.Dependencies | quote }}
---apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: listed}}
{{- range list "pre-install" "test" "crd-install" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }}}}
{{- end }}
{{- define "worker.greeting" }}from the parent{{ end }}
