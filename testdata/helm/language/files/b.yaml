key: {{ .Values.int }}
