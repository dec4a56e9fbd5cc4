kept: {a: text}
