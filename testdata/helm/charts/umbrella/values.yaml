global: {region: north, labels: {team: shop}}
tags: {extra: false}
first: {size: 2, limits: {memory: null}}
kept: {a: 1, b: 2, empty: null}
imported: {limits: {cpu: own}}
