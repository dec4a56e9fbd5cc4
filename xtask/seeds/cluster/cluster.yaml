# What the seeds refer to. No controller runs, so even the default ServiceAccount is listed.
apiVersion: v1
kind: Namespace
metadata: {name: limited}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: default}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: runner, namespace: default}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: growing}
provisioner: disk.example.com
allowVolumeExpansion: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Note, plural: notes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pipelines.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pipeline, plural: pipelines}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 20
          properties:
            metadata: {type: object, properties: {name: {type: string, pattern: '^[a-z][\w-]*$'}}}
            status: {type: object, properties: {runs: {type: integer, minimum: 0}}}
            spec:
              type: object
              required: [engine, steps]
              x-kubernetes-validations:
                - rule: self.engine != 'batch' || self.?timeout.orValue(duration('0s')) >= duration('1m')
                - rule: "!has(oldSelf.regions) || has(self.regions) && oldSelf.regions == self.regions"
              properties:
                engine: {type: string, enum: [batch, stream], x-kubernetes-validations: [{rule: self == oldSelf}]}
                workers:
                  type: object
                  default: {least: 1, most: 4}
                  x-kubernetes-validations:
                    - {rule: self.least <= self.most, messageExpression: "'at most %d'.format([self.most])"}
                  properties:
                    least: {type: integer, default: 1, minimum: 0, exclusiveMinimum: true}
                    most: {type: integer, format: int32, default: 4, multipleOf: 2}
                share: {type: number, maximum: 1, x-kubernetes-validations: [{rule: self * 2.0 > 0.1}]}
                memory:
                  x-kubernetes-int-or-string: true
                  anyOf: [{type: integer}, {type: string}]
                  x-kubernetes-validations:
                    - rule: "type(self) == int ? self > 0 : quantity(self).isLessThan(quantity('1Ti'))"
                timeout: {type: string, format: duration}
                notBefore: {type: string, format: date-time, nullable: true}
                source:
                  type: object
                  oneOf: [{required: [url]}, {required: [path]}]
                  properties:
                    url: {type: string, format: uri, x-kubernetes-validations: [{rule: isURL(self)}]}
                    path: {type: string, minLength: 1}
                network:
                  type: object
                  minProperties: 1
                  properties:
                    address: {type: string, format: ipv4}
                    range: {type: string, format: cidr}
                    id: {type: string, format: uuid}
                    key: {type: string, format: byte}
                regions: {type: array, maxItems: 3, x-kubernetes-list-type: set, items: {type: string, maxLength: 10}}
                env:
                  type: object
                  maxProperties: 4
                  additionalProperties: {type: string, maxLength: 20}
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^[A-Z_]+$') && self[key] != '')
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {limit: {type: integer}}}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                steps:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations:
                    - rule: self.all(step, !has(step.after) || self.exists_one(other, other.name == step.after))
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-validations:
                      - rule: self.on__dash__error != 'retry' || has(self.port)
                    properties:
                      name: {type: string, maxLength: 12}
                      after: {type: string, maxLength: 12}
                      port: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}
                      on-error: {type: string, default: stop, enum: [stop, retry]}
