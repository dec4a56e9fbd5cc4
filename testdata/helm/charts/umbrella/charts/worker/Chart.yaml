apiVersion: v2
name: worker
version: 2.1.0
