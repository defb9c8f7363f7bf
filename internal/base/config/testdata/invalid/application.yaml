defaults:
  api: http
  url: http://127.0.0.1:9000/ask
  tenants: [{name: alpha, key: a}, {name: bravo, key: b}]
targets:
  - name: no-request
  - {name: no-prompt, request: {body: {question: hello}}}
  - {name: misspelt, request: {body: {question: "{{promt}}"}}}
  - name: unquoted
    request:
      body:
        question: {{prompt}}
  - {name: not-json, request: {body: "{{prompt}}"}}
  - {name: two-bodies, request: {body: {question: "{{prompt}}"}, form: {a: b}}}
  - {name: in-a-header, request: {headers: {X-Question: "{{prompt}}"}}}
  - {name: long-url, url: "http://127.0.0.1:9000/?q={{prompt}}", context_tokens: 1M, request: {answer: text}}
  - {name: bad-path, request: {text: "{{prompt}}", answer: "a..b"}}
  - {name: chosen-host, url: "http://{{conversation}}/ask", request: {text: "{{prompt}}"}}
  - name: steps
    request: {text: "{{prompt}}"}
    setup:
      - {url: "{{next}}"}
      - {url: "//other.invalid/open"}
      - {url: "http://127.0.0.1:9000{{next}}"}
      - {url: /open, method: FETCH}
  - name: order
    remembers: false
    request: {text: "{{prompt}}"}
    setup:
      - {url: "/spaces/{{space}}", text: "{{document}}"}
      - {url: /spaces, keep: {space: id, document: id}}
  - {name: idle-fetch, request: {text: "{{prompt}}"}, fetch: {url: /history}}
  - {name: not-http, api: openai-chat, model: m, request: {text: "{{prompt}}"}}
