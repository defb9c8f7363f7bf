targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants:
      - {name: alpha, key: "${UNSET_KEY}"}
      - {name: bravo, key_file: absent.key}
      - {name: charlie, key_file: ../empty.key}
      - {name: delta, key_file: ../two-lines.key}
      - {name: echo, key: s3cr3t-e, key_file: ../bravo.key}
      - {name: foxtrot, key: $ALPHA_KEY}
    tls: {ca: ca.pem, cert_file: ../bravo.key}
