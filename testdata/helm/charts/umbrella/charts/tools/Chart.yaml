apiVersion: v2
name: tools
version: 1.4.0
type: library
