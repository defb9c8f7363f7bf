secret_key: !!int s3cr3t
