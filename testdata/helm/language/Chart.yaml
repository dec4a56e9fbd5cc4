apiVersion: v2
name: language
version: 1.2.3-rc.1
appVersion: 1.10
keywords: [one, two]
annotations: {team: shop}
maintainers: [{name: Ada}]
