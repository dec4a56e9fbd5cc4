{{- define "tools.name" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}
