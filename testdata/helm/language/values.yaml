text: hello world
int: 42
big: 12345678
float: 1.50
zero: 0
"on": true
"off": false
empty: ""
list: [b, a, c, a]
numbers: [1, 2.5, 1000000, 1e21, 0.00001]
holes: [null, {a: null}]
map: {b: 2, a: 1, nested: {deep: true}}
templated: "{{ .Release.Name }}-{{ .Values.int }}"
order: {a10: 1, a9: 1, B: 1, a_b: 1, aB: 1, "1": 1, a-b: 1, a01: 1, "": 1}
spellings: ["yes", "1.0", "012", "1e3", "12:30", "2024-01-01", "~", "- a", "a: b", "a #b", "it's", " lead", "trail ", "*x",
  "é😀", "tab\there", "a\nb", "a\nb\n", "a\n\n", "\na", " a\nb", "a \nb", "-", "---", "?x", "a:", "0x1F", "1_000", "<<", "=", "a\r\nb"]
long:
  plain: word word word word word word word word word word word word word word word word word word word word word word
  single: "* word word word word word word word word word word word word word word word word word word word word  word it's"
  double: "\t word word word word word word word word word word word word word word word  word word word word word word"
tables: {title: a "b", list: [1, two], servers: [{name: a}, {name: b, tls: {"on": true}}], owner: {a.b: {c: 1.5}}}
