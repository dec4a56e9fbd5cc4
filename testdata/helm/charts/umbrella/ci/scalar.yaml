first: text
