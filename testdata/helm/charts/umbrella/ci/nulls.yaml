kept: {a: null, new: null}
first: {limits: {disk: null}, size: null}
global: {labels: null}
stray: null
