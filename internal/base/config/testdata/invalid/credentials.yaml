targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants:
      - {name: bare, credentials: s3cr3t}
      - {name: misspelt, credentials: {type: oauth}}
      - {name: lacking, credentials: {type: oauth2, url: "http://127.0.0.1/token", client_id: a}}
      - {name: query, credentials: {type: oauth2, token_url: "http://127.0.0.1/token?client_secret=s3cr3t", client_id: a, client_secret: s3cr3t}}
      - {name: first, credentials: {type: oauth2, token_url: "http://127.0.0.1/token", client_id: a, client_secret: s3cr3t-1}}
      - {name: again, credentials: {type: oauth2, token_url: "http://127.0.0.1/token", client_id: a, client_secret: s3cr3t-2}}
      - {name: keyed, key: s3cr3t, credentials: {type: command, command: [one]}}
      - {name: header, headers: {authorization: s3cr3t}, credentials: {type: command, command: [two]}}
      - {name: shell, credentials: {type: command, command: "cat s3cr3t | head -1"}}
      - {name: nothing, credentials: {type: command, command: []}}
      - {name: entra, credentials: {type: entra, tenant_id: t, client_id: c}}
      - {name: path, credentials: {type: google, json: s3cr3t.json}}
      - {name: file, credentials: {type: google, file: s3cr3t.json}}
      - {name: person, credentials: {type: google, json: '{"type": "authorized_user", "refresh_token": "s3cr3t"}'}}
      - {name: damaged, credentials: {type: google, json: '{"type": "service_account", "client_email": "a@example.com", "private_key": "s3cr3t"}'}}
      - {name: metadata, credentials: {type: google, json: '{"type": "external_account", "credential_source": {"url": "http://127.0.0.1/s3cr3t"}}'}}
      - {name: default, credentials: {type: aws, region: us-east-1}}
      - {name: half, credentials: {type: aws, region: us-east-1, secret_access_key: s3cr3t}}
      - {name: both, credentials: {type: aws, region: us-east-1, access_key_id: a, secret_access_key: s3cr3t, profile: p}}
      - {name: nowhere, credentials: {type: aws, profile: q}}
      - {name: role, credentials: {type: aws, region: us-east-1, profile: p, role_arn: s3cr3t}}
      - {name: roleless, credentials: {type: aws, region: us-east-1, profile: r, external_id: s3cr3t}}
