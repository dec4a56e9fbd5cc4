{{- define "echo" }}{{ . }}{{ end }}
{{- define "count" }}{{ if gt . 0 }}{{ . }}{{ include "count" (sub . 1) }}{{ end }}{{ end }}
{{- define "mark" }}{{ $_ := set . "seen" true }}{{ end }}
