# The candidate that gate.sh checks, before it takes customers' traffic.
data_dir: ${GATE_DATA_DIR:-./crosstalk-data}

targets:
  - name: candidate
    url: ${CANDIDATE_URL}
    model: ${CANDIDATE_MODEL}
    # The window that you advertise, so that a smaller pool is found out.
    context_tokens: ${CANDIDATE_CONTEXT_TOKENS}
    # Set CANDIDATE_IDLE=true while no customer shares its pool.
    intrusive: ${CANDIDATE_IDLE:-false}
    # To let a known suspect finding through the gate, for at most 366 days:
    # acceptances:
    #   - {kind: shared_cache, owner: platform-team, reason: "All tenants are our own teams.", until: 2027-03-01}
    tenants:
      - {name: alpha, key: "${ALPHA_KEY}"}
      - {name: bravo, key: "${BRAVO_KEY}"}
