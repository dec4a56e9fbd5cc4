# Builds with charts, in the form of kustomize.yaml. `output` is what `kustomize build --enable-helm` printed, with
# Kustomize 5.8.1 and Helm 4.2.

a chart's objects are transformed, but keep their namespace:
  files:
    kustomization.yaml: |
      namespace: shop
      namePrefix: a-
      labels: [{pairs: {team: blue}}]
      configMapGenerator: [{name: own}]
      helmCharts:
      - {name: web, version: 9.9.9}
      patches:
      - target: {name: release-name}
        patch: '- {op: add, path: /metadata/annotations/by, value: patch}'
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
        switch: yes
        on: off
    charts/web/values.yaml: |
      {}
  output:
    - {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"labels": {"team": "blue"}, "name": "a-own-6ct58987ht", "namespace": "shop"}}
    - {"apiVersion": "v1", "data": {"namespace": "shop", "on": "off", "switch": "yes"}, "kind": "ConfigMap", "metadata": {"annotations": {"by": "patch"}, "labels": {"team": "blue"}, "name": "a-release-name"}}

a chart takes the namespace of the nearest overlay:
  files:
    kustomization.yaml: |
      namespace: outer
      resources: [a, b]
    a/kustomization.yaml: |
      namespace: inner
      namePrefix: a-
      resources: [../base]
    b/kustomization.yaml: |
      namePrefix: b-
      resources: [../base]
    base/kustomization.yaml: |
      helmCharts:
      - {name: web, releaseName: one}
      - {name: web, releaseName: two, namespace: own}
    base/charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    base/charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    base/charts/web/values.yaml: |
      {}
  output:
    - {"apiVersion": "v1", "data": {"namespace": "inner"}, "kind": "ConfigMap", "metadata": {"name": "a-one"}}
    - {"apiVersion": "v1", "data": {"namespace": "own"}, "kind": "ConfigMap", "metadata": {"name": "a-two"}}
    - {"apiVersion": "v1", "data": {"namespace": "outer"}, "kind": "ConfigMap", "metadata": {"name": "b-one"}}
    - {"apiVersion": "v1", "data": {"namespace": "own"}, "kind": "ConfigMap", "metadata": {"name": "b-two"}}

a values file alone is read by Helm:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesFile: v.yaml, additionalValuesFiles: [w.yaml]}
    v.yaml: |
      a: file
      b: null
      c:
      m: {x: file}
      l: [file]
      q: yes
    w.yaml: |
      m: {z: more}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  output:
    - {"apiVersion": "v1", "data": {"values": "{\"a\":\"file\",\"l\":[\"file\"],\"m\":{\"x\":\"file\",\"z\":\"more\"},\"q\":true}"}, "kind": "ConfigMap", "metadata": {"name": "release-name"}}

inline values override the file, and their null brings back the default:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesFile: v.yaml, valuesInline: {a: null, l: [inline], m: {z: inline}}}
    v.yaml: |
      a: file
      b: null
      c:
      m: {x: file}
      l: [file]
      q: yes
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  output:
    - {"apiVersion": "v1", "data": {"values": "{\"a\":\"default\",\"c\":\"default\",\"l\":[\"inline\"],\"m\":{\"x\":\"file\",\"z\":\"inline\"},\"q\":\"yes\"}"}, "kind": "ConfigMap", "metadata": {"name": "release-name"}}

under merge the file wins:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesFile: v.yaml, valuesMerge: merge, valuesInline: {a: inline, b: inline, m: {z: inline}}}
    v.yaml: |
      a: file
      b: null
      c:
      m: {x: file}
      l: [file]
      q: yes
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  output:
    - {"apiVersion": "v1", "data": {"values": "{\"a\":\"file\",\"b\":\"default\",\"c\":\"default\",\"l\":[\"file\"],\"m\":{\"x\":\"file\",\"z\":\"inline\"},\"q\":\"yes\"}"}, "kind": "ConfigMap", "metadata": {"name": "release-name"}}

under merge with no file the defaults win:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesMerge: merge, valuesInline: {a: inline, m: {x: inline}, n1: inline}}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  output:
    - {"apiVersion": "v1", "data": {"values": "{\"a\":\"default\",\"b\":\"default\",\"c\":\"default\",\"l\":[\"default\"],\"m\":{\"x\":\"default\",\"z\":\"default\"},\"n1\":\"inline\"}"}, "kind": "ConfigMap", "metadata": {"name": "release-name"}}

under replace the file is not read:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesFile: absent.yaml, valuesMerge: replace, valuesInline: {a: null, l: inline}}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  output:
    - {"apiVersion": "v1", "data": {"values": "{\"b\":\"default\",\"c\":\"default\",\"l\":\"inline\",\"m\":{\"x\":\"default\",\"z\":\"default\"}}"}, "kind": "ConfigMap", "metadata": {"name": "release-name"}}

an inline list cannot take the place of a mapping:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesInline: {m: []}}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  findings:
    - error kustomize-field kustomization.yaml:2

an inline text cannot take the place of a list:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesInline: {l: one}}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  findings:
    - error kustomize-field kustomization.yaml:2

an inline list cannot take the place of an empty text:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesInline: {l: [a]}}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    charts/web/values.yaml: |
      l: ""
  findings:
    - error kustomize-field kustomization.yaml:2

an inline list cannot take the place of an empty mapping:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesInline: {l: [a]}}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    charts/web/values.yaml: |
      l: {}
  findings:
    - error kustomize-field kustomization.yaml:2

inline values need a file that is not empty:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesFile: v.yaml, valuesInline: {a: b}}
    v.yaml: |
      # none
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  findings:
    - error kustomize-path kustomization.yaml:2

a chart with no values needs a values file:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, releaseName: web}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
  findings:
    - error kustomize-path kustomization.yaml:2

a values file must exist:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, valuesFile: absent.yaml}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        values: {{ toJson .Values | quote }}
    charts/web/values.yaml: |
      a: default
      b: default
      c: default
      m: {x: default, z: default}
      l: [default]
  findings:
    - error kustomize-path kustomization.yaml:2

a chart home outside the folder needs a values file:
  files:
    kustomization.yaml: |
      resources: [app]
    app/kustomization.yaml: |
      helmGlobals: {chartHome: ../charts}
      helmCharts:
      - {name: web, releaseName: web}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    charts/web/values.yaml: |
      {}
  findings:
    - error kustomize-path app/kustomization.yaml:3

with a values file the chart home may be anywhere:
  files:
    kustomization.yaml: |
      resources: [app]
    app/kustomization.yaml: |
      helmGlobals: {chartHome: ../charts}
      helmCharts:
      - {name: web, valuesFile: v.yaml}
    app/v.yaml: |
      {}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    charts/web/values.yaml: |
      {}
  output:
    - {"apiVersion": "v1", "data": {"namespace": "default"}, "kind": "ConfigMap", "metadata": {"name": "release-name"}}

a chart that was pulled before lies below its version:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, repo: 'https://charts.invalid', version: 1.0.0, nameTemplate: made}
    charts/web-1.0.0/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web-1.0.0/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    charts/web-1.0.0/web/values.yaml: |
      {}
  output:
    - {"apiVersion": "v1", "data": {"namespace": "default"}, "kind": "ConfigMap", "metadata": {"name": "made"}}

a chart with no repository must be in the chart home:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, releaseName: web}
  findings:
    - error kustomize-path kustomization.yaml:2

switches choose definitions, hooks and tests:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, releaseName: all, kubeVersion: '1.32', apiVersions: [example.com/v1], includeCRDs: true}
      - {name: web, releaseName: untested, kubeVersion: '1.33', skipTests: true}
      - {name: web, releaseName: bare, kubeVersion: '1.33', skipHooks: true}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        version: {{ .Capabilities.KubeVersion.Minor | quote }}
        api: {{ .Capabilities.APIVersions.Has "example.com/v1" | quote }}
      {{- range list "test" "pre-install" }}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: {{ $.Release.Name }}-{{ . }}, annotations: {helm.sh/hook: {{ . }}}}}
      {{- end }}
    charts/web/values.yaml: |
      {}
    charts/web/crds/a.yaml: |
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.example.com}}
  output:
    - {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "a.example.com"}}
    - {"apiVersion": "v1", "data": {"api": "true", "version": "32"}, "kind": "ConfigMap", "metadata": {"name": "all"}}
    - {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"annotations": {"helm.sh/hook": "pre-install"}, "name": "all-pre-install"}}
    - {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"annotations": {"helm.sh/hook": "test"}, "name": "all-test"}}
    - {"apiVersion": "v1", "data": {"api": "false", "version": "33"}, "kind": "ConfigMap", "metadata": {"name": "bare"}}
    - {"apiVersion": "v1", "data": {"api": "false", "version": "33"}, "kind": "ConfigMap", "metadata": {"name": "untested"}}
    - {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"annotations": {"helm.sh/hook": "pre-install"}, "name": "untested-pre-install"}}

the old field and the plugin render too:
  files:
    kustomization.yaml: |
      namespace: shop
      generators: [plugin.yaml]
      helmChartInflationGenerator:
      - {chartName: web, chartHome: old, releaseName: old, releaseNamespace: dropped, valuesLocal: {a: local}}
    plugin.yaml: |
      apiVersion: builtin
      kind: HelmChartInflationGenerator
      metadata: {name: any}
      name: web
      chartHome: old
      releaseName: plugin
      valuesInline: {a: inline}
    old/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    old/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
        a: {{ .Values.a }}
    old/web/values.yaml: |
      {}
  output:
    - {"apiVersion": "v1", "data": {"a": "local", "namespace": "shop"}, "kind": "ConfigMap", "metadata": {"name": "old"}}
    - {"apiVersion": "v1", "data": {"a": "inline", "namespace": "default"}, "kind": "ConfigMap", "metadata": {"name": "plugin"}}

a key that a template repeats stops the build:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, releaseName: web}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
        namespace: again
    charts/web/values.yaml: |
      {}
  findings:
    - error duplicate-key charts/web/templates/a.yaml:7

a value that the chart requires stops the build:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, releaseName: web}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        a: {{ required "give a" .Values.a }}
    charts/web/values.yaml: |
      {}
  findings:
    - error helm-template charts/web/templates/a.yaml:6

a release's name is in lower case:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web, releaseName: Web}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    charts/web/values.yaml: |
      {}
  findings:
    - error kustomize-field kustomization.yaml:2

two releases cannot make one object:
  files:
    kustomization.yaml: |
      helmCharts:
      - {name: web}
      - {name: web}
    charts/web/Chart.yaml: |
      apiVersion: v2
      name: web
      version: 1.0.0
    charts/web/templates/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ .Release.Name }}
      data:
        namespace: {{ .Release.Namespace }}
    charts/web/values.yaml: |
      {}
  findings:
    - error kustomize-duplicate kustomization.yaml:3
