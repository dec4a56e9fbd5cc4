tags: {extra: true}
first: {enabled: false}
second: {global: {zone: b}}
