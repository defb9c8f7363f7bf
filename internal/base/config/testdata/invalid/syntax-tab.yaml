targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
	api: gemini
