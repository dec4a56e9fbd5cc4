kept: {a: 3}
---
kept: {b: [1]}
global: {workers: false}
